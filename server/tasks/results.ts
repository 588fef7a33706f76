import { create } from "@bufbuild/protobuf";
import { enumName } from "../../core/enum-names.js";
import { invalid } from "../../core/error.js";
import { looksLikeId } from "../../core/ids.js";
import { limits } from "../../core/limits.js";
import {
  type ReportResultsRequest,
  type ResultAnswer,
  ResultAnswerSchema,
  ResultVerdict,
} from "../../gen/tapfleet/v1/host_service_pb.js";
import { TaskState, TaskStateSchema } from "../../gen/tapfleet/v1/task_pb.js";
import { endLeases } from "../dispatch/leases.js";
import { record } from "../events/record.js";
import { type HostCaller, lockOwnHost } from "../hosts/host-caller.js";
import { byId, storable } from "../storage/reader.js";
import type { EndName } from "../storage/rows.js";
import type { Transaction } from "../storage/transaction.js";
import { maxMessageLength } from "./ending.js";
import { type Outcome, settleAttempts, subjectOf } from "./settle.js";
import { encodeSteps } from "./steps.js";
import { lockTasks, saveTasks } from "./task-rows.js";

const reportableStates = [
  TaskState.SUCCEEDED,
  TaskState.FAILED,
  TaskState.ERRORED,
  TaskState.CANCELLED,
];

export async function reportResults(
  tx: Transaction,
  caller: HostCaller,
  request: ReportResultsRequest,
): Promise<{ answers: ResultAnswer[] }> {
  if (request.results.length > limits.resultsPerCall) {
    throw invalid("results", `one call takes at most ${limits.resultsPerCall}`);
  }
  const host = await lockOwnHost(tx, caller, {
    processNumber: request.processNumber,
    evenSuspended: true,
  });
  const ids = request.results.map((result) => result.attemptId).filter(looksLikeId);
  const attempts = byId(await tx.from("attempts").whereIn("id", ids).where("host_id", host.id));

  const answers: ResultAnswer[] = [];
  const onTime: Outcome[] = [];
  for (const { attemptId, state, message, steps, untouched } of request.results) {
    const answer = (verdict: ResultVerdict, reason = ""): unknown =>
      answers.push(create(ResultAnswerSchema, { attemptId, verdict, reason }));
    const attempt = attempts.get(attemptId);
    if (!attempt) answer(ResultVerdict.REFUSED, "this host has no such attempt");
    else if (attempt.reported) answer(ResultVerdict.DUPLICATE);
    else if (!reportableStates.includes(state)) {
      answer(ResultVerdict.REFUSED, "state must be succeeded, failed, errored or cancelled");
    } else {
      Object.assign(attempt, { reported: 1, steps: encodeSteps(steps) });
      const outcome = {
        attempt,
        state: enumName(TaskStateSchema, state) as EndName,
        message,
        untouched,
      };
      if (attempt.state === "running") onTime.push(outcome);
      const tooLate = attempt.state === "running" ? "" : await acceptLate(tx, outcome);
      answer(tooLate ? ResultVerdict.STALE : ResultVerdict.ACCEPTED, tooLate);
    }
  }

  await endLeases(
    tx,
    host.id,
    onTime.map(({ attempt }) => attempt.lease_id),
    "its attempt ended",
  );
  await settleAttempts(tx, onTime);
  const reported = [...attempts.values()].filter((attempt) => attempt.reported).map(({ id }) => id);
  await tx.from("attempt_progress").whereIn("attempt_id", reported).delete();
  return { answers };
}

/** Resolves a lost task with its result if that is still sound, or else says why the result is stale. */
async function acceptLate(tx: Transaction, outcome: Outcome): Promise<string> {
  const { attempt, state } = outcome;
  const [task] = await lockTasks(tx, [attempt.task_id]);
  const epochIsOpen = await tx
    .from("epochs")
    .where({ id: attempt.epoch_id, ended_at: null })
    .first();
  const isLatest = task?.state === "lost" && task.attempt_count === attempt.number;
  const message = storable(outcome.message, maxMessageLength);

  if (!epochIsOpen || !isLatest) {
    const reason = epochIsOpen ? "the task has moved on" : "the device's epoch has ended";
    const evidence = `${attempt.message}; too late to count, its host reported ${state}${message && `: ${message}`}`;
    await tx.save("attempts", [{ ...attempt, stale: 1, message: evidence }]);
    record(tx, "task.stale_result", subjectOf(attempt), { from: "lost", to: state, reason });
    return reason;
  }
  // An agent that was told to drop the attempt does not know why; the lease does.
  const lease =
    state === "cancelled"
      ? await tx.from("leases").where("id", attempt.lease_id).first()
      : undefined;
  const resolved = { state, message: lease ? `stopped because ${lease.end_reason}` : message };
  await tx.save("attempts", [{ ...attempt, ...resolved }]);
  await saveTasks(tx, [{ ...task, ...resolved }]);
  record(tx, "task.resolved", subjectOf(attempt), { from: "lost", to: state });
  return "";
}
