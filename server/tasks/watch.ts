import { Wakeup } from "../../core/wakeup.js";
import type { Task } from "../../gen/tapfleet/v1/task_pb.js";
import type { Principal } from "../access/scope.js";
import type { Database } from "../storage/database.js";
import { byId, chunked, type Reader } from "../storage/reader.js";
import type { TaskRow } from "../storage/work-rows.js";
import { toTask } from "./read.js";
import { findRun } from "./runs.js";
import { visibleTasks } from "./task-rows.js";
import { waitKey, waitReasons } from "./waiting.js";

const tasksPerMessage = 500;
/** A larger run is polled less often, so that watching costs a bounded share of the server. */
const tasksPerPoll = 1000;

/** Hints name the tasks that changed. The poll catches what they missed, and changed reasons to wait. */
export async function* watchRun(
  database: Database,
  caller: Principal,
  runId: string,
  signal: AbortSignal,
): AsyncIterable<{ tasks: Task[] }> {
  const { pollMs, keepaliveMs } = database.settings;
  await findRun(database.read(), caller, runId);
  const watch = new RunWatch(caller, runId);
  const hinted = new Set<string>();
  const wakeup = new Wakeup();
  const unsubscribe = database.hints.subscribe(`run:${runId}`, (taskId) => {
    hinted.add(taskId);
    wakeup.wake();
  });
  try {
    for (let pollAt = 0, sentAt = 0; !signal.aborted;) {
      const ids = [...hinted];
      hinted.clear();
      const isPoll = performance.now() >= pollAt;
      const changed = await (isPoll
        ? watch.poll(database.read())
        : watch.read(database.read(), ids));
      if (isPoll) pollAt = performance.now() + pollMs * Math.max(1, watch.size / tasksPerPoll);

      for (const tasks of chunked(changed, tasksPerMessage)) yield { tasks };
      if (watch.unfinished === 0) return;
      const isQuiet = changed.length === 0 && performance.now() - sentAt >= keepaliveMs;
      if (isQuiet) yield { tasks: [] };
      if (isQuiet || changed.length > 0) sentAt = performance.now();
      await wakeup.wait(signal, Math.min(keepaliveMs, Math.max(0, pollAt - performance.now())));
    }
  } finally {
    unsubscribe();
  }
}

/** What one watcher has been sent of a run. */
class RunWatch {
  readonly #caller: Principal;
  readonly #runId: string;
  readonly #revisions = new Map<string, number>();
  readonly #unfinished = new Map<string, TaskRow>();
  #reasons = new Map<string, string>();

  constructor(caller: Principal, runId: string) {
    this.#caller = caller;
    this.#runId = runId;
  }

  get size(): number {
    return this.#revisions.size;
  }

  get unfinished(): number {
    return this.#unfinished.size;
  }

  async poll(db: Reader): Promise<Task[]> {
    const current = byId(
      await visibleTasks(db, this.#caller)
        .where("run_id", this.#runId)
        .orderBy("id")
        .select("id", "revision"),
    );
    // A task can leave the watcher's sight, by being tried again in a site that is not theirs.
    for (const id of this.#unfinished.keys()) if (!current.has(id)) this.#unfinished.delete(id);
    const stale = [...current.values()].filter(
      ({ id, revision }) => this.#revisions.get(id) !== revision,
    );
    const changed = byId(
      await this.#load(
        db,
        stale.map(({ id }) => id),
      ),
    );

    const before = this.#reasons;
    this.#reasons = await waitReasons(db, this.#unfinished.values());
    for (const row of this.#unfinished.values()) {
      const key = waitKey(row);
      if (row.state === "queued" && before.get(key) !== this.#reasons.get(key))
        changed.set(row.id, row);
    }
    return [...changed.values()].map((row) => toTask(row, this.#reasons));
  }

  async read(db: Reader, ids: string[]): Promise<Task[]> {
    const rows = await this.#load(db, ids);
    const unexplained = rows.filter((row) => !this.#reasons.has(waitKey(row)));
    for (const [key, reason] of await waitReasons(db, unexplained)) this.#reasons.set(key, reason);
    return rows.map((row) => toTask(row, this.#reasons));
  }

  /** Gives those of these tasks that are newer than what was sent. */
  async #load(db: Reader, ids: string[]): Promise<TaskRow[]> {
    const newer: TaskRow[] = [];
    for (const chunk of chunked(ids, tasksPerMessage)) {
      for (const row of await visibleTasks(db, this.#caller).whereIn("id", chunk).orderBy("id")) {
        if (this.#revisions.get(row.id) === row.revision) continue;
        this.#revisions.set(row.id, row.revision);
        if (row.ended_at === null) this.#unfinished.set(row.id, row);
        else this.#unfinished.delete(row.id);
        newer.push(row);
      }
    }
    return newer;
  }
}
