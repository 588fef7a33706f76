import { looksLikeId } from "../../core/ids.js";
import { limits } from "../../core/limits.js";
import type { StepResult } from "../../gen/tapfleet/v1/flow_pb.js";
import type { ReportProgressRequest } from "../../gen/tapfleet/v1/host_service_pb.js";
import { type HostCaller, lockOwnHost } from "../hosts/host-caller.js";
import { byId, type Reader, storable } from "../storage/reader.js";
import type { Transaction } from "../storage/transaction.js";
import { decodeSteps, encodeSteps } from "./steps.js";
import { lockTasks, saveTasks } from "./task-rows.js";

/** Appends steps to running attempts. Each call writes only its own, so long flows stay linear. */
export async function reportProgress(
  tx: Transaction,
  caller: HostCaller,
  request: ReportProgressRequest,
): Promise<object> {
  const host = await lockOwnHost(tx, caller, { processNumber: request.processNumber });
  const wellFormed = request.entries
    .filter((entry) => looksLikeId(entry.attemptId))
    .slice(0, limits.devicesPerHost);
  const entries = new Map(wellFormed.map((entry) => [entry.attemptId, entry]));
  const running = await tx
    .from("attempts")
    .whereIn("id", [...entries.keys()])
    .where({ host_id: host.id, state: "running" });
  const tasks = byId(
    await lockTasks(
      tx,
      running.map((attempt) => attempt.task_id),
    ),
  );

  const chunks = running.flatMap((attempt) => {
    const task = tasks.get(attempt.task_id);
    const { offset = 0, steps = [] } = entries.get(attempt.id) ?? {};
    if (!task || offset + steps.length <= task.steps_done) return [];
    task.steps_done = Math.min(offset + steps.length, 2 ** 32 - 1);
    task.last_step = storable(steps.at(-1)?.text ?? "", 200);
    return [{ attempt_id: attempt.id, position: offset, steps: encodeSteps(steps) }];
  });
  await tx.insert("attempt_progress", chunks, {
    on: ["attempt_id", "position"],
    update: ["steps"],
  });
  await saveTasks(tx, [...tasks.values()]);
  return {};
}

/** The steps known of an attempt that has no result: one that is running, or was lost. */
export async function stepsSoFar(db: Reader, attemptId: string): Promise<StepResult[]> {
  const steps: StepResult[] = [];
  for (const chunk of await db
    .from("attempt_progress")
    .where("attempt_id", attemptId)
    .orderBy("position")) {
    steps.length = Math.min(steps.length, chunk.position);
    for (const step of decodeSteps(chunk.steps)) steps.push(step);
  }
  return steps;
}
