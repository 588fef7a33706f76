import { execFile } from "node:child_process";
import { randomUUID } from "node:crypto";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import pg from "pg";
import { inject, onTestFinished } from "vitest";
import { type Dialect, scratchFolder } from "../support/databases.js";
import type { Records } from "./records.js";

export const runProgram = promisify(execFile);

/** What the released build said of a fixture, and the credentials that it gave out. */
export interface Manifest {
  writtenAt: string;
  url: string;
  pin: string;
  apiKey: string;
  joinString: string;
  password: string;
  endedRunIds: string[];
  /** It ended while the server was down, so its result and its screenshot are on the host. */
  unreportedRunId: string;
  /** One adds to the counter. The other signs in, with variables, a script and a secret. */
  queuedRunIds: string[];
  records: Records;
}

export function fixturePath(dialect: Dialect, extension: "tar.gz" | "json") {
  return join(import.meta.dirname, "fixtures", `${dialect}.${extension}`);
}

/** Unpacks a fixture as the `.tapfleet` folder of a new home. */
export async function unpackFixture(dialect: Dialect) {
  const home = await scratchFolder();
  await runProgram("tar", ["-xzpf", fixturePath(dialect, "tar.gz"), "-C", home]);
  const manifest: Manifest = JSON.parse(await readFile(fixturePath(dialect, "json"), "utf8"));
  return { ...manifest, home, folder: join(home, ".tapfleet") };
}

/** Gives the URL of a whole database, since a dump names the schema that it was made from. */
export async function emptyPostgresDatabase() {
  const name = `test_${randomUUID().replaceAll("-", "")}`;
  const url = new URL(inject("postgresUrl"));
  await queryPostgres(url.href, `create database ${name}`);
  onTestFinished(() => queryPostgres(inject("postgresUrl"), `drop database ${name} with (force)`));
  url.pathname = name;
  return url.href;
}

export async function queryPostgres(url: string, sql: string) {
  const client = new pg.Client(url);
  await client.connect();
  await client.query(sql).finally(() => client.end());
}
