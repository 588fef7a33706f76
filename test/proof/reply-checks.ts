import { enumName } from "../../core/enum-names.js";
import { pages } from "../../core/pages.js";
import type { Event } from "../../gen/tapfleet/v1/event_service_pb.js";
import { type Task, TaskState, TaskStateSchema } from "../../gen/tapfleet/v1/task_pb.js";
import type { Callers } from "./callers.js";
import { type Holder, type Ledger, runsOf } from "./ledger.js";
import type { Fleet } from "./rig/fleet.js";
import { insist, until } from "./rig/patience.js";

const limit = 1000;

/** Holds what the API says at the end against what it said before, and against the phones. */
export async function checkReplies(fleet: Fleet, callers: Callers, ledger: Ledger) {
  const { admin } = fleet;
  const stored = await readAll((cursor) => admin.tasks.listTasks({ cursor, limit }), "tasks");
  const tasks = new Map(stored.map((task) => [task.id, task]));
  const events = await readAll((cursor) => admin.events.listEvents({ cursor, limit }), "events");
  await checkFollower(ledger, events);

  const histories = new Map(stored.map(({ id }) => [id, [] as Event[]]));
  for (const event of ledger.events) histories.get(event.subjectId)?.push(event);
  for (const task of stored) {
    callers.noteTold(task);
    if (!callers.tasks.has(task.id)) ledger.violate(2, `a repeated submit made ${task.id}`);
    const history = histories.get(task.id) ?? [];
    checkHistory(ledger, task, history);
    const wasRetriedLost = history.some(({ reason }) => reason === "retry after lost");
    if (wasRetriedLost && !callers.tasks.get(task.id)?.retryLost)
      ledger.violate(2, `${task.id} was lost and tried again, unasked`);
  }
  for (const [id, holder] of callers.tasks) {
    const task = tasks.get(id);
    if (task) checkEnd(ledger, holder, task);
    else ledger.violate(3, `${id} was acknowledged, and is gone`);
  }
  for (const { id, toldSteps, commands } of ledger.holders) {
    if (!toldSteps.every((told) => commands.some(({ step }) => step === told)))
      ledger.violate(3, `${id} was told of a command that no phone received`);
  }
  await checkLeases(fleet, ledger);

  const logs = [...fleet.servers, ...fleet.hosts].map(({ program }) => program.log);
  const written = [
    ...logs,
    ...events.map(({ reason }) => reason),
    ...stored.map(({ message }) => message),
  ].join();
  for (const secret of ledger.secrets)
    if (written.includes(secret)) ledger.violate(4, "a log, event or task holds a secret");
  return stored;
}

function checkEnd(ledger: Ledger, holder: Holder, { id, state, attemptCount }: Task) {
  const runs = runsOf(holder);
  if (state === TaskState.QUEUED || state === TaskState.RUNNING)
    ledger.violate(3, `${id} has no end`);
  checkEndsOnce(ledger, id, holder.toldEnds);
  // A rollback forgets attempts. Its task is then lost, and `checkPhones` sees that it ran no more.
  if (runs.length > attemptCount && !(holder.wasRolledBack && state !== TaskState.SUCCEEDED))
    ledger.violate(2, `${id} ran ${runs.length} times in ${attemptCount} attempts`);
  const ranWhole = runs.some((run) => run.length === holder.steps) && !holder.mustFail;
  if (state === TaskState.SUCCEEDED && !ranWhole)
    ledger.violate(3, `${id} succeeded, but no phone ran all of it`);
}

/** Each event starts from the state that the one before left, and the last leaves the task's own. */
function checkHistory(ledger: Ledger, task: Task, history: Event[]) {
  const changes = history.filter(({ type }) => type !== "task.stale_result");
  const states = ["", ...changes.map(({ newState }) => newState)];
  const isWhole =
    changes.every(({ oldState }, index) => oldState === states[index]) &&
    states.at(-1) === enumName(TaskStateSchema, task.state);
  if (!isWhole) ledger.violate(7, `the events of ${task.id} read ${states.join(" ")}`);
  const ends = states.slice(states.findLastIndex((state) => /queued|running/.test(state)) + 1);
  checkEndsOnce(ledger, task.id, ends);
}

/** An end never changes, except that `lost` may resolve once. */
function checkEndsOnce(ledger: Ledger, taskId: string, ends: string[]) {
  if (ends.length > (ends[0] === "lost" ? 2 : 1))
    ledger.violate(3, `the end of ${taskId} changed: ${ends.join(", ")}`);
}

async function checkFollower(ledger: Ledger, events: Event[]) {
  const lastId = events.at(-1)?.id;
  await until("the follower", () => ledger.events.findLast(({ id }) => id === lastId));
  const at = events.findIndex(({ id }, index) => ledger.events[index]?.id !== id);
  if (at >= 0) ledger.violate(7, `the follower's event ${at} is not the log's, ${events[at]?.id}`);
  for (const { type, reason } of ledger.promisedEvents) {
    const { length } = events.filter((event) => event.type === type && event.reason === reason);
    if (length !== 1) ledger.violate(7, `an acknowledged ${type} has ${length} events`);
  }
}

/** No lease is left open, and each result that outlived its agent is its attempt's end, or evidence. */
async function checkLeases({ admin }: Fleet, ledger: Ledger) {
  const leases = await readAll(
    (cursor) => admin.fleet.listLeases({ cursor, limit, includeEnded: true }),
    "leases",
  );
  for (const { id, endedAt } of leases) if (!endedAt) ledger.violate(1, `${id} is still open`);
  const taskIds = new Map(leases.map(({ attemptId, taskId }) => [attemptId, taskId]));
  for (const { attemptId, state, untouched } of ledger.strandedResults) {
    // A claim that is handed back may repeat an attempt that has been reported already.
    if (untouched || attemptId.startsWith("ses_")) continue;
    if (ledger.forgottenAttempts.some(({ from, to }) => from < attemptId && attemptId < to))
      continue;
    const taskId = taskIds.get(attemptId);
    const { attempts } = await insist(() => admin.tasks.getTask({ taskId }));
    const attempt = attempts.find(({ id }) => id === attemptId);
    if (attempt?.state !== state && !attempt?.stale)
      ledger.violate(3, `the result of ${attemptId} reached an outbox, and was lost`);
  }
}

async function readAll<Key extends string, Row>(
  list: (cursor: string) => Promise<Record<NoInfer<Key>, Row[]> & { nextCursor: string }>,
  key: Key,
) {
  const rows: Row[] = [];
  for await (const page of pages((cursor) => insist(() => list(cursor)))) rows.push(...page[key]);
  return rows;
}
