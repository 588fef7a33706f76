import { existsSync } from "node:fs";
import { chmod, copyFile, cp, mkdir, open, rename, rm } from "node:fs/promises";
import { dirname, join, resolve, sep } from "node:path";
import { invalid, messageOf, TapfleetError } from "../../core/error.js";
import { partialSuffix } from "../../core/files/durable-file.js";
import { keyGroup } from "../secrets/stored-key.js";
import type { Settings } from "../settings.js";
import { appliedMigrations, migrate } from "../storage/migrate.js";
import { authorityFiles } from "../tls/certificates.js";
import type { RestoreSummary } from "./settle-restore.js";
import { backupHome, declareRestore } from "./installation.js";
import {
  operatorOrigin,
  requireDatabaseFile,
  whileStopped,
  withDatabase,
  withKnex,
} from "./maintenance.js";
import { runPostgresTool } from "./postgres-tools.js";

const databaseFiles = { sqlite: "tapfleet.db", postgres: "tapfleet.dump" };

/** Copies the database, the authority and a folder's artifacts, while servers go on serving. */
export async function backUp(settings: Settings, given: string): Promise<void> {
  const folder = resolve(given);
  if (existsSync(folder)) throw invalid(given, "exists already; give a new folder for each backup");
  if (folder.startsWith(settings.artifactDir + sep))
    throw invalid(given, "is inside the artifact folder; choose another place");
  requireDatabaseFile(settings);
  const partial = `${folder}.${process.pid}${partialSuffix}`;
  await mkdir(partial, { recursive: true, mode: 0o700 });
  try {
    // The database goes first: bytes are stored before their row, so no row will lack its bytes.
    const file = join(partial, databaseFiles[settings.database.dialect]);
    await dumpDatabase(settings, file);
    await chmod(file, 0o600);
    const dump = await open(file);
    await dump.sync().finally(() => dump.close());
    for (const name of authorityFiles)
      await copyIfPresent(join(settings.caDir, name), join(partial, name));
    if (!settings.s3) await copyIfPresent(settings.artifactDir, join(partial, "artifacts"));
    // A restore ends every task that has secrets, so a backup need not be able to open them.
    await rm(join(partial, "artifacts", keyGroup), { recursive: true, force: true });
    await rename(partial, folder);
  } finally {
    await rm(partial, { recursive: true, force: true });
  }
}

function dumpDatabase(settings: Settings, file: string): Promise<void> {
  const { database } = settings;
  return withKnex(settings, async (knex) => {
    if ((await appliedMigrations(knex)).length === 0)
      throw invalid("--data-dir, --database-url", "this database holds nothing to back up");
    if (database.dialect === "postgres") {
      const { rows } = await knex.raw("select quote_ident(current_schema()) as name");
      const tables = `--table=${rows[0].name}.*`;
      return runPostgresTool("pg_dump", database.url, ["-Fc", tables, `--file=${file}`]);
    }
    await knex.raw("vacuum into ?", [file]);
    // The copy says that it is one, so that it is known for a restore however it is put back.
    await withKnex({ ...settings, database: { dialect: "sqlite", path: file } }, async (copy) => {
      await copy("installation").update({ home: backupHome });
    });
  });
}

/** Puts a backup in place, or with none takes it that other tools have, and makes it safe to serve. */
export function restore(settings: Settings, folder: string | undefined): Promise<RestoreSummary> {
  if (folder === undefined) requireDatabaseFile(settings);
  else requireBackup(settings, folder);
  return whileStopped(settings, async () => {
    if (folder !== undefined) {
      await loadDatabase(settings, join(folder, databaseFiles[settings.database.dialect]));
      for (const name of authorityFiles)
        await copyIfPresent(join(folder, name), join(settings.caDir, name));
      if (!settings.s3) await copyIfPresent(join(folder, "artifacts"), settings.artifactDir);
      await withKnex(settings, (knex) => migrate(knex, "up", settings));
    }
    return withDatabase(settings, (database) => declareRestore(database, operatorOrigin()));
  });
}

function requireBackup({ database }: Settings, folder: string): void {
  const name = databaseFiles[database.dialect];
  if (existsSync(join(folder, name))) return;
  throw invalid(folder, `holds no ${name}; give a backup of the same kind of database`);
}

/** Destroys nothing: SQLite's files are moved aside, and PostgreSQL has to be empty. */
async function loadDatabase(settings: Settings, file: string): Promise<void> {
  const { database } = settings;
  if (database.dialect === "postgres") {
    if ((await withKnex(settings, appliedMigrations)).length > 0) {
      throw new TapfleetError(
        "failed_precondition",
        "this database is not empty; restore into a new one, made with `createdb`",
      );
    }
    const options = ["--single-transaction", "--no-owner", "--no-privileges", resolve(file)];
    return runPostgresTool("pg_restore", database.url, options);
  }

  const incoming = database.path + partialSuffix;
  try {
    await copyFile(file, incoming);
    await withKnex({ ...settings, database: { ...database, path: incoming } }, async (knex) => {
      const [{ quick_check }] = await knex.raw("pragma quick_check");
      if (quick_check !== "ok" || (await appliedMigrations(knex)).length === 0)
        throw new Error("it is damaged");
      await migrate(knex, "up", settings);
    });
  } catch (error) {
    await rm(incoming, { force: true });
    throw invalid(file, `cannot be restored (${messageOf(error)}); try another backup`);
  }
  const aside = `${database.path}.before-restore-${Date.now()}`;
  for (const suffix of ["", "-wal", "-shm"]) {
    if (existsSync(database.path + suffix)) await rename(database.path + suffix, aside + suffix);
  }
  await rename(incoming, database.path);
}

/** Overwrites nothing, and passes over what is half written or is pruned meanwhile. */
async function copyIfPresent(from: string, to: string): Promise<void> {
  if (!existsSync(from)) return;
  await mkdir(dirname(to), { recursive: true, mode: 0o700 });
  const filter = (path: string): boolean => path === from || !path.endsWith(partialSuffix);
  const options = { recursive: true, force: false, dereference: true, preserveTimestamps: true };
  await cp(from, to, { ...options, filter }).catch((error: NodeJS.ErrnoException) => {
    if (error.code !== "ENOENT" || !error.path?.startsWith(from) || existsSync(error.path))
      throw error;
    return copyIfPresent(from, to);
  });
}
