import { type Timestamp, timestampMs } from "@bufbuild/protobuf/wkt";
import { type Task, TaskState } from "../../gen/tapfleet/v1/task_pb.js";

/** A task's state in the words of a report, the most pressing first. */
export const verdicts = [
  "failed",
  "errored",
  "lost",
  "flaky",
  "cancelled",
  "not run",
  "running",
  "waiting",
  "passed",
] as const;

export type Verdict = (typeof verdicts)[number];

export type Tally = Map<Verdict, number>;

/** What each verdict says of the app, and of the phone. */
export const verdictHeadings: Record<Verdict, string> = {
  failed: "Failed tests",
  errored: "Errors of a phone or host, not of the test",
  lost: "Lost, with the outcome unknown",
  flaky: "Flaky: passed on a retry",
  cancelled: "Cancelled",
  "not run": "Not run",
  running: "Still running",
  waiting: "Still waiting",
  passed: "Passed",
};

const verdictsByState: Record<TaskState, Verdict> = {
  [TaskState.UNSPECIFIED]: "lost",
  [TaskState.QUEUED]: "waiting",
  [TaskState.RUNNING]: "running",
  [TaskState.SUCCEEDED]: "passed",
  [TaskState.FAILED]: "failed",
  [TaskState.ERRORED]: "errored",
  [TaskState.CANCELLED]: "cancelled",
  [TaskState.EXPIRED]: "not run",
  [TaskState.LOST]: "lost",
};

/** How the server begins the message of a task that it ended unasked, before it could start. */
const notRun = "not run: ";

/** Takes a task or one of its attempts. */
export function verdictOf(work: { state: TaskState; message: string; flaky?: boolean }): Verdict {
  if (work.flaky) return "flaky";
  if (work.state === TaskState.CANCELLED && work.message.startsWith(notRun)) return "not run";
  return verdictsByState[work.state];
}

/** A task's message, for a place that already gives its verdict. */
export function reasonOf({ message }: { message: string }): string {
  return message.startsWith(notRun) ? message.slice(notRun.length) : message;
}

export function tallyOf(tasks: Task[]): Tally {
  const tally: Tally = new Map();
  for (const task of tasks) addTo(tally, verdictOf(task));
  return tally;
}

/** Keeps counts by key. A key whose count comes to zero is dropped. */
export function addTo<Key>(counts: Map<Key, number>, key: Key, amount = 1): void {
  const count = (counts.get(key) ?? 0) + amount;
  if (count === 0) counts.delete(key);
  else counts.set(key, count);
}

/** As in `1 failed, 12 passed`. */
export function describeTally(tally: Tally): string {
  return verdicts
    .filter((verdict) => tally.has(verdict))
    .map((verdict) => `${tally.get(verdict)} ${verdict}`)
    .join(", ");
}

/** As `host/device`, which `--device` takes. Empty until the task has a phone. */
export function phoneOf({ host, device }: Task): string {
  return [host?.name, device?.name].filter(Boolean).join("/");
}

/** Zero unless it has both started and ended. */
export function durationMsOf(work: { startedAt?: Timestamp; endedAt?: Timestamp }): number {
  const { startedAt, endedAt } = work;
  return startedAt && endedAt ? Math.max(0, timestampMs(endedAt) - timestampMs(startedAt)) : 0;
}
