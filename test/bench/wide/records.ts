import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { oneStepRunner } from "../peers/queues.js";
import { scratchFolder } from "../rig/cleanup.js";
import { timeMs } from "../rig/figures.js";
import { commandLine } from "../rig/interfaces.js";
import { freshDatabase } from "../rig/postgres.js";
import { memoryMiBOf } from "../rig/processes.js";
import { copyHistory, openDatabase } from "../rig/seed.js";
import { startFleet } from "./hosts.js";

/** Each task has left three events. */
export async function finishedTasks(count: number): Promise<Record<string, number>> {
  const { server } = await startFleet(1);
  const runOne = await oneStepRunner(server);
  await runOne();
  await server.client.events.listEvents({});
  const sql = openDatabase(server);
  await copyHistory(sql, count);
  await sql.raw("vacuum analyze");

  const cli = commandLine(server);
  const { CLOUD_DATA_DIR: dataDir, CLOUD_DATABASE_URL: url } = server.env;
  const from = ["--data-dir", dataDir, "--database-url", url];
  const to = ["--data-dir", scratchFolder(), "--database-url", await freshDatabase()];
  return {
    "CLI: event export as JSON lines, ms": await timeMs(() => cli("event", "export")),
    "CLI: event export as CSV, ms": await timeMs(() => cli("event", "export", "--format", "csv")),
    "CLI: backup, ms": await timeMs(() => cli("backup", "copy", ...from)),
    "CLI: restore, ms": await timeMs(() => cli("restore", "copy", ...to)),
    "Server's peak memory, MiB": memoryMiBOf(server.program.pid).peak,
  };
}

export async function screenshots(count: number): Promise<Record<string, number>> {
  const { server, peaks } = await startFleet(1);
  const folder = scratchFolder();
  const steps = Array.from({ length: count }, (_, index) => `- takeScreenshot: shot-${index}\n`);
  writeFileSync(join(folder, "shots.yaml"), `appId: any\n---\n${steps.join("")}`);
  const cli = commandLine(server, folder);
  const runMs = await timeMs(() => cli("run", "shots.yaml", "--artifacts", "first"));
  const { runs } = await server.client.tasks.listRuns({ limit: 1 });
  return {
    "CLI: a run that saves them, ms": runMs,
    "CLI: artifact download, ms": await timeMs(() => cli("artifact", "download", runs[0].id)),
    ...peaks(),
  };
}
