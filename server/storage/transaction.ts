import type { Knex } from "knex";
import type { Settings } from "../settings.js";
import type { Hint, Topic } from "./hints.js";
import { chunked, placeholders, Reader, type TableName, type Tables } from "./reader.js";
import type { EventRow } from "./rows.js";

/** On whose behalf a transaction runs. It is written on every event. */
export interface Origin {
  actor: { id: string; name: string };
  correlationId: string;
  /** Where the call came from, by which failed tries are counted. */
  address?: string;
}

type Column<Name extends TableName> = keyof Tables[Name] & string;
type NewRow<Name extends TableName> = Omit<Tables[Name], "serial" | "fence">;

export interface Conflict<Name extends TableName> {
  /** The unique columns; `id` by default. */
  on?: Column<Name>[];
  /** What to overwrite in a row that is already there. Empty leaves it as it is. */
  update: Column<Name>[] | "all";
}

/** SQLite binds at most 32,766 values in one statement. */
const valuesPerStatement = 30_000;

/**
 * One operation's transaction. Rows are locked in the order principal, host, device, lease, queue,
 * task or session; the host's row guards all of its devices and leases.
 */
export class Transaction extends Reader {
  origin: Origin;
  /** Written just before the commit, in one statement. */
  readonly events: Omit<EventRow, "serial">[] = [];
  /** Published after the commit. */
  readonly hints = new Map<string, Hint>();

  constructor(knex: Knex, settings: Settings, nowMs: number, origin: Origin) {
    super(knex, settings, nowMs);
    this.origin = origin;
  }

  hint(topic: Topic, key = ""): void {
    this.hints.set(`${topic} ${key}`, [topic, key]);
  }

  /** Serializes the transactions that give the same name. SQLite has only one at a time anyway. */
  async lockName(name: string): Promise<void> {
    if (!this.isPostgres) return;
    await this.raw("select pg_advisory_xact_lock(hashtextextended(?, 0))", [`tapfleet:${name}`]);
  }

  /** Writes any number of rows in as few statements as will hold them. */
  async insert<Name extends TableName>(
    table: Name,
    rows: readonly NewRow<Name>[],
    conflict?: Conflict<Name>,
  ): Promise<void> {
    await this.insertReturning(table, rows, [], conflict);
  }

  /** As `insert`, and gives these columns of the rows that were written. */
  async insertReturning<Name extends TableName, Wanted extends Column<Name>>(
    table: Name,
    rows: readonly NewRow<Name>[],
    wanted: Wanted[],
    conflict?: Conflict<Name>,
  ): Promise<Pick<Tables[Name], Wanted>[]> {
    const columns = Object.keys(rows[0] ?? {});
    const tail =
      (conflict ? onConflict(conflict.on ?? ["id"], conflict.update, columns) : "") +
      (wanted.length > 0 ? ` returning ${quoted(wanted)}` : "");
    const written: Pick<Tables[Name], Wanted>[][] = [];
    for (const chunk of chunked(rows, Math.floor(valuesPerStatement / (columns.length || 1)))) {
      const values = placeholders(chunk.length, `(${placeholders(columns.length)})`);
      const bindings = chunk.flatMap((row) =>
        columns.map((column) => (row as Record<string, Knex.Value>)[column] ?? null),
      );
      const sql = `insert into ${table} (${quoted(columns)}) values ${values}${tail}`;
      written.push(await this.raw(sql, bindings));
    }
    return written.flat();
  }

  /** Writes back rows that this transaction has read and locked. */
  save<Name extends TableName>(table: Name, rows: readonly NewRow<Name>[]): Promise<void> {
    return this.insert(table, rows, { update: "all" });
  }
}

function quoted(columns: readonly string[]): string {
  return columns.map((column) => `"${column}"`).join(", ");
}

function onConflict(key: string[], update: string[] | "all", columns: string[]): string {
  const updated = update === "all" ? columns.filter((column) => !key.includes(column)) : update;
  const assignments = updated.map((column) => `"${column}" = excluded."${column}"`).join(", ");
  return ` on conflict (${quoted(key)}) do ${assignments ? `update set ${assignments}` : "nothing"}`;
}
