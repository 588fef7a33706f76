import { randomUUID } from "node:crypto";
import { loseLeases, openLeases } from "../dispatch/leases.js";
import { revokeTokens } from "../enrollment/tokens.js";
import { restoredProcessKey } from "../hosts/host-caller.js";
import { closeSessions } from "../sessions/release.js";
import { chunked } from "../storage/reader.js";
import type { Transaction } from "../storage/transaction.js";
import { markEnded } from "../tasks/ending.js";
import { lockTasks, saveTasks } from "../tasks/task-rows.js";
import { recordForAll } from "./audit.js";

export interface Aftermath {
  /** When the restored database last recorded anything. */
  asOf: string;
  lostTasks: number;
  revokedTokens: number;
}

const cause = "the database was restored from a backup";

/** Makes a restored database safe to serve: whatever it holds as still to come may have happened. */
export async function settleRestore(tx: Transaction, home: string): Promise<Aftermath> {
  const last = await tx.from("events").orderBy("serial", "desc").first("occurred_at");
  const unfinished = await tx.from("tasks").whereIn("state", ["queued", "running"]).pluck("id");

  await closeSessions(tx, tx.from("sessions"), cause);
  await loseQueuedTasks(tx);
  for (const host_id of await tx.from("leases").whereNull("ended_at").distinct().pluck("host_id"))
    await loseLeases(tx, await openLeases(tx, { host_id }), cause);
  // Those that may be retried when lost have just been queued again.
  await loseQueuedTasks(tx);

  const tokens = await revokeTokens(tx, {}, `${cause}, so it may have been used`);
  await tx.from("hosts").update({ process_key: restoredProcessKey, agent_version: "" });
  await tx.from("relays").delete();
  await tx.from("servers").delete();
  // Past any cursor that was given out since, so that its reader misses nothing from here on.
  await tx.from("counters").where("id", "event_position").increment("value", tx.nowMs);
  // Under the old id, a trial restore would leave marks that the original takes for a restore of itself.
  await tx.from("installation").update({ id: randomUUID(), home, mark_confirmed: 0 });

  const aftermath = {
    asOf: new Date(last?.occurred_at ?? tx.nowMs).toISOString(),
    lostTasks: unfinished.length,
    revokedTokens: tokens.length,
  };
  await recordForAll(tx, "server.restored", undone(aftermath));
  return aftermath;
}

export function restoreWarning(aftermath: Aftermath): string {
  const { lostTasks, revokedTokens } = aftermath;
  return `${cause}. Unfinished tasks (${lostTasks}) are now lost and unused enrollment tokens (${revokedTokens}) revoked, since they may have run or been used. ${undone(aftermath)}`;
}

function undone({ asOf }: Aftermath): string {
  return `Everything after ${asOf} is undone, revocations too: keys, users, passwords and hosts that were revoked, disabled, changed, suspended, unpaired or transferred since then are as they were, until you repeat that.`;
}

async function loseQueuedTasks(tx: Transaction): Promise<void> {
  await tx.from("queue").delete();
  const queued = await tx.from("tasks").where("state", "queued").pluck("id");
  for (const ids of chunked(queued, 500)) {
    const tasks = await lockTasks(tx, ids);
    for (const task of tasks)
      markEnded(tx, { task, state: "lost", message: `${cause}, and it may have run since` });
    await saveTasks(tx, tasks);
  }
}
