import { createRequire } from "node:module";
import type { Knex } from "knex";
import type pg from "pg";
import { discardOldPlans, forgetNames, nameOf, stalePlanCode } from "./prepared-statements.js";

interface KnexQuery {
  sql: string;
  bindings?: unknown[];
  options?: { name?: string; canWait?: boolean };
}

interface Answer {
  response: { command?: string; rows: unknown[] };
}

type Dialect = new (config: Knex.Config) => {
  _query(connection: pg.Client, query: KnexQuery): Promise<Answer>;
};

const PostgresDialect = createRequire(import.meta.url)(
  "knex/lib/dialects/postgres/index.js",
) as Dialect;

/**
 * The statements that wait on each direct connection. Knex makes a transaction's client from the
 * prototype alone, so this cannot be a field.
 */
const waitingOn = new WeakMap<pg.Client, KnexQuery[]>();
/** Settles once each connection has dealt with every statement that it was given. */
const doneOn = new WeakMap<pg.Client, Promise<void>>();

/** A connection through a pooler gets one plain statement at a time. */
export async function noteIfDirect(connection: pg.Client): Promise<void> {
  // A pooler greets with a process id of its own making.
  const { rows } = await connection.query<{ pid: number }>("select pg_backend_pid() as pid");
  if (rows[0]?.pid === (connection as pg.Client & { processID: number }).processID)
    waitingOn.set(connection, []);
}

/**
 * Knex's PostgreSQL client, with prepared statements and fewer round trips. A transaction's BEGIN, and
 * its writes that are marked `canWait`, go out in order with the next statement that needs an answer.
 * If one of them fails, that statement gets its error, and PostgreSQL lets nothing after it commit.
 */
export class PostgresClient extends PostgresDialect {
  override async _query(connection: pg.Client, query: KnexQuery): Promise<Answer> {
    // In turn, or a write could be overtaken by its ROLLBACK, and then commit by itself.
    const turn = doneOn.get(connection) ?? Promise.resolve();
    const answered = turn.then(() => this.holdOrSend(connection, query));
    doneOn.set(connection, answered.then(ignore, ignore));
    const answer = await answered;
    // This is PostgreSQL's only word of an error that the transaction's work has caught.
    if (query.sql === "COMMIT;" && answer.response.command === "ROLLBACK")
      throw new Error("the transaction was rolled back, since one of its statements failed");
    return answer;
  }

  private async holdOrSend(connection: pg.Client, query: KnexQuery): Promise<Answer> {
    const waiting = waitingOn.get(connection);
    if (!waiting) return super._query(connection, query);
    const { sql, options } = query;
    if (query.bindings?.length) await discardOldPlans(connection);
    // Were BEGIN to fail, a write that had been sent behind it would commit by itself.
    if (waiting[0]?.sql === "BEGIN;" && !sql.startsWith("select"))
      await this.send(connection, waiting.splice(0));
    if (sql === "ROLLBACK") waiting.length = 0;
    waiting.push(query);
    if (sql === "BEGIN;" || options?.canWait) return { ...query, response: { rows: [] } };
    return this.send(connection, waiting.splice(0));
  }

  /** Sends them in one write, and gives the last one's answer or the first error. */
  private async send(connection: pg.Client, queries: KnexQuery[]): Promise<Answer> {
    const { stream } = connection.connection;
    stream.cork();
    const answers = queries.map((query) => {
      query.options = { name: nameOf(query.sql, query.bindings) };
      return super._query(connection, query);
    });
    stream.uncork();
    const failed = (await Promise.allSettled(answers)).find((each) => each.status === "rejected");
    if (!failed) return answers.at(-1) as Promise<Answer>;
    if ((failed.reason as { code?: string }).code === stalePlanCode) forgetNames();
    throw failed.reason;
  }
}

function ignore(): void {}
