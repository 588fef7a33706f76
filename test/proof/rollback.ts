import { execFile } from "node:child_process";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import { newId } from "../../core/ids.js";
import { scratchFolder } from "../support/databases.js";
import type { Scene } from "./faults.js";
import { type Fleet, startAgent, startServer } from "./rig/fleet.js";
import { until } from "./rig/patience.js";

/**
 * Copies all that the servers store, lets tasks run, and puts the copy back. One agent restarts in
 * between, and the others do not. The callers are cut off, so that nothing they were told is undone.
 */
export async function rollBack({ fleet, callers, ledger, host }: Scene) {
  const phones = fleet.hosts.flatMap((each) => each.phones);
  // Whatever is unfinished will end lost, which leaves the other faults nothing to test on it.
  await callers.untilUnfinished(phones.length);
  const kind = { isSlow: true, steps: 10 };
  const batch = await callers.submit(kind, 4 * phones.length, { priority: 100 });
  const heal = fleet.callersLink.cut();
  const copy = await scratchFolder();
  const forgotten = { from: "", to: "" };
  await whileStopped(fleet, async (folder, name) => {
    await copyFolder(folder, join(copy, name));
    forgotten.from = newId("att");
  });
  const waiting = batch.filter(({ commands }) => commands.length === 0);
  const mayBeForgotten = ledger.holders.filter(({ id = "" }) => !callers.hasEnded(id));

  await host.program.kill();
  await startAgent(host.program);
  // One task for each phone may have been granted in the copy already, or be lost with the agent.
  const enough = Math.min(phones.length + 1, waiting.length - 2 * phones.length);
  const begun = () => waiting.filter(({ commands }) => commands.length > 0).length;
  await until("tasks of the copy to run", () => begun() >= enough);

  await whileStopped(fleet, async (folder, name) => {
    await rm(folder, { recursive: true });
    await copyFolder(join(copy, name), folder);
    forgotten.to = newId("att");
  });
  ledger.forgottenAttempts.push(forgotten);
  await rm(copy, { recursive: true });
  for (const holder of mayBeForgotten) holder.wasRolledBack = true;
  const restores = () => ledger.events.filter(({ type }) => type === "server.restored").length;
  const restoresBefore = restores();
  heal();

  await until("the copy's tasks to end", () => batch.every(({ id = "" }) => callers.hasEnded(id)));
  await until("the restore's event", () => restores() > restoresBefore, 5000).catch(() =>
    ledger.violate(7, "a rollback was not recorded as a restore"),
  );
}

async function whileStopped(fleet: Fleet, work: (folder: string, name: string) => Promise<void>) {
  await Promise.all(fleet.servers.map(({ program }) => program.kill()));
  await work(fleet.dataDir, "server");
  await fleet.postgres?.whileStopped((folder) => work(folder, "postgres"));
  await Promise.all(fleet.servers.map(({ program }) => startServer(program)));
}

/** Node's own `cp` would not keep PostgreSQL's files under their owner. */
async function copyFolder(from: string, to: string) {
  await promisify(execFile)("cp", ["-Rp", from, to]);
}
