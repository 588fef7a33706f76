import { createRequire } from "node:module";
import type { Knex } from "knex";
import type pg from "pg";

interface KnexQuery {
  sql: string;
  bindings?: unknown[];
  options?: { name?: string };
}

type Dialect = new (config: Knex.Config) => {
  _query(connection: pg.Client, query: KnexQuery): Promise<unknown>;
};

const PostgresDialect = createRequire(import.meta.url)(
  "knex/lib/dialects/postgres/index.js",
) as Dialect;

/** Statements with longer lists come in too many lengths, and share their planning between many rows. */
const maxBindings = { lookUp: 16, insert: 128 };
const maxStatements = 400;
/** A plan that was made for an empty table is a poor one once a burst has filled it. */
const planLifeMs = 2000;
export const stalePlanCode = "0A000";

// Knex makes a transaction's client from the prototype alone, so the state cannot live in fields.
const names = new Map<string, string>();
let namesMade = 0;
/** When each connection last dropped its plans. Null behind a pooler, which would lose them. */
const plannedAt = new WeakMap<pg.Client, number | null>();

/**
 * Knex's PostgreSQL client, with statements prepared on each connection. Planning the joins of one
 * dispatch would otherwise take longer than everything else in it.
 */
export class PreparingClient extends PostgresDialect {
  override async _query(connection: pg.Client, query: KnexQuery): Promise<unknown> {
    const name = nameOf(query);
    if (name && (await canPrepare(connection))) query.options = { name };
    try {
      return await super._query(connection, query);
    } catch (error) {
      // A newer server has added a column. Under new names, statements are prepared afresh.
      if ((error as { code?: string }).code === stalePlanCode) names.clear();
      throw error;
    }
  }
}

function nameOf({ sql, bindings = [] }: KnexQuery): string | undefined {
  const limit = /^(insert|with part)/.test(sql) ? maxBindings.insert : maxBindings.lookUp;
  if (bindings.length === 0 || bindings.length > limit) return undefined;
  if (!names.has(sql) && names.size < maxStatements) names.set(sql, `tapfleet_${namesMade++}`);
  return names.get(sql);
}

async function canPrepare(connection: pg.Client): Promise<boolean> {
  const since = plannedAt.get(connection);
  if (since === undefined) {
    // A pooler greets with a process id of its own making.
    const { rows } = await connection.query<{ pid: number }>("select pg_backend_pid() as pid");
    const isDirect = rows[0]?.pid === (connection as pg.Client & { processID: number }).processID;
    plannedAt.set(connection, isDirect ? performance.now() : null);
    return isDirect;
  }
  if (since !== null && performance.now() - since > planLifeMs) {
    plannedAt.set(connection, performance.now());
    await connection.query("discard plans");
  }
  return since !== null;
}
