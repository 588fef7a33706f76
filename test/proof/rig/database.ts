import { execFile } from "node:child_process";
import { stat } from "node:fs/promises";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import pg from "pg";
import { expect, onTestFinished } from "vitest";
import { startCluster } from "../../support/postgres-cluster.js";

/** A cluster of the run's own, with durable commits, so that it can be crashed. */
export async function startPostgres() {
  const cluster = (await startCluster()) ?? expect.unreachable("PostgreSQL is not installed");
  onTestFinished(() => cluster.stop());
  const client = new pg.Client(cluster.url);
  await client.connect();
  const { rows } = await client
    .query("select setting, current_setting('data_directory') from pg_config where name = 'BINDIR'")
    .finally(() => client.end());
  const { setting: bin, current_setting: data } = rows[0];
  const { uid, gid } = await stat(data);
  const log = join(dirname(data), "log");

  return {
    url: cluster.url,
    /** An immediate stop writes no checkpoint, so the start recovers from the write-ahead log. */
    async crash() {
      const args = ["-D", data, "-l", log, "-w", "-m", "immediate", "restart"];
      await promisify(execFile)(join(bin, "pg_ctl"), args, { uid, gid, cwd: data });
    },
  };
}
