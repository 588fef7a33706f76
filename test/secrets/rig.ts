import { spawnSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import type { Knex } from "knex";
import { expect } from "vitest";
import { appliedMigrations, migrate } from "../../server/storage/migrate.js";
import type { ControlPlane } from "../support/control-plane.js";

export const newPassword = () => `password ${randomUUID()}`;

/**
 * The files under a folder that hold this text. Another process reads them, since closing one of
 * SQLite's files would drop the locks that this one holds on it.
 */
export function filesHolding(folder: string, text: string) {
  const { stdout, status } = spawnSync("grep", ["-rlF", "--", text, folder], { encoding: "utf8" });
  expect(status).toBeOneOf([0, 1]);
  return stdout.split("\n").filter(Boolean);
}

/** The files of the database that hold this text, less PostgreSQL's write-ahead log. */
export async function databaseFilesHolding({ settings, sql }: ControlPlane, text: string) {
  if (settings.database.dialect === "sqlite") return filesHolding(settings.dataDir, text);
  await sql.raw("checkpoint");
  const { rows } = await sql.raw("select oid from pg_database where datname = current_database()");
  return postgresFilesHolding(sql, `base/${rows[0].oid}`, text);
}

/** Gives a function that searches the write-ahead log that PostgreSQL writes from now on. */
export async function followPostgresLog(sql: Knex) {
  const current = async () =>
    (await sql.raw("select pg_walfile_name(pg_current_wal_insert_lsn()) as name")).rows[0].name;
  const first = await current();
  return async (text: string) =>
    postgresFilesHolding(sql, "pg_wal", text, [first, await current()]);
}

async function postgresFilesHolding(sql: Knex, folder: string, text: string, range = ["0", "a"]) {
  const { rows } = await sql.raw(
    `with files as materialized (select name from pg_ls_dir(?) name where name collate "C" between ? and ?)
     select name from files where position(? in pg_read_binary_file(? || name, 0, 999999999, true)) > 0`,
    [folder, ...range, Buffer.from(text), `${folder}/`],
  );
  return rows.map(({ name }: { name: string }) => name) as string[];
}

export async function keyFileOf({ settings, sql }: ControlPlane) {
  const [id] = await sql("installation").pluck("secrets_key_id");
  return join(settings.artifactDir, "secrets-keys", id);
}

export async function storedKeyOf(plane: ControlPlane) {
  return (await readFile(await keyFileOf(plane), "utf8")).trim();
}

/** Stops the server, and gives its database the schema of the release. */
export async function downToRelease({ stop, sql, settings }: ControlPlane) {
  await stop();
  while ((await appliedMigrations(sql)).at(-1) !== "006-apps") await migrate(sql, "down", settings);
}
