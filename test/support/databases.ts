import { randomUUID } from "node:crypto";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import pg from "pg";
import { describe, inject, onTestFinished } from "vitest";

export type Dialect = "sqlite" | "postgres";

/** Runs a suite once on each database. */
export function onEachDatabase(suite: (dialect: Dialect) => void) {
  describe("on SQLite", () => {
    suite("sqlite");
  });
  onPostgres(() => suite("postgres"));
}

/** Runs a suite on SQLite or, with TEST_DATABASE=postgres, on PostgreSQL. `.ci/run` does both. */
export function onChosenDatabase(suite: (dialect: Dialect) => void) {
  const dialect = process.env["TEST_DATABASE"] === "postgres" ? "postgres" : "sqlite";
  describe(`on ${dialect}`, () => {
    suite(dialect);
  });
}

export function onPostgres(suite: () => void) {
  describe.skipIf(!inject("postgresUrl"))("on PostgreSQL", () => {
    suite();
  });
}

/** Removed when the test ends, after whatever was started later has stopped. */
export async function scratchFolder() {
  const folder = await mkdtemp(join(tmpdir(), "tapfleet-test-"));
  onTestFinished(() => rm(folder, { recursive: true, force: true, maxRetries: 3 }));
  return folder;
}

/** The settings that give a server an empty database and data folder of its own. */
export async function freshStorage(dialect: Dialect): Promise<Record<string, string>> {
  const CLOUD_DATA_DIR = await scratchFolder();
  if (dialect === "sqlite") return { CLOUD_DATA_DIR };

  const schema = `test_${randomUUID().replaceAll("-", "")}`;
  await onCluster(`create schema ${schema}`);
  onTestFinished(() => onCluster(`drop schema ${schema} cascade`));
  const url = new URL(inject("postgresUrl"));
  url.searchParams.set("options", `-c search_path=${schema}`);
  return { CLOUD_DATA_DIR, CLOUD_DATABASE_URL: url.href };
}

async function onCluster(sql: string) {
  const client = new pg.Client(inject("postgresUrl"));
  await client.connect();
  await client.query(sql).finally(() => client.end());
}
