import { mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import knex, { type Knex } from "knex";
import pg from "pg";
import type { Logger } from "pino";

export type DatabaseLocation =
  | { dialect: "postgres"; url: string }
  | { dialect: "sqlite"; path: string };

interface SqliteConnection {
  exec(sql: string, done: (error: Error | null) => void): void;
}

const sqlitePragmas = `
  pragma busy_timeout = 10000;
  pragma journal_mode = wal;
  pragma synchronous = full;
  pragma fullfsync = on;
  pragma foreign_keys = on;
  pragma secure_delete = on;
`;

/** The only place that names a driver. */
export function openKnex(location: DatabaseLocation, log: Logger): Knex {
  const common: Knex.Config = {
    // Otherwise a failed statement's message would quote its values, secrets among them.
    compileSqlOnError: false,
    acquireConnectionTimeout: 20_000,
    log: {
      warn: (message: unknown) => log.debug({ message }, "database warning"),
      error: (message: unknown) => log.debug({ message }, "database error"),
    },
  };
  if (location.dialect === "postgres") {
    const types = new pg.TypeOverrides();
    types.setTypeParser(pg.types.builtins.INT8, Number);
    const connection = {
      connectionString: location.url,
      application_name: "tapfleet",
      connectionTimeoutMillis: 10_000,
      keepAlive: true,
      types,
    } as Knex.PgConnectionConfig;
    return knex({ ...common, client: "pg", connection, pool: { min: 0, max: 16 } });
  }

  // SQLite gives its side files the mode of the database, so make that private first.
  mkdirSync(dirname(location.path), { recursive: true, mode: 0o700 });
  writeFileSync(location.path, "", { flag: "a", mode: 0o600 });
  return knex({
    ...common,
    client: "sqlite3",
    connection: { filename: location.path },
    useNullAsDefault: true,
    pool: {
      min: 1,
      max: 1,
      afterCreate: (connection: SqliteConnection, done: (error: Error | null) => void) =>
        connection.exec(sqlitePragmas, done),
    },
  });
}
