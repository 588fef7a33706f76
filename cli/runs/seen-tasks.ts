import { create } from "@bufbuild/protobuf";
import type { RunResults } from "../../client/runs/index.js";
import { type Run, type Task, TaskSchema, TaskState } from "../../gen/tapfleet/v1/task_pb.js";

/** A run as the command last heard of it, for reports that cannot wait for the server. */
export class SeenTasks {
  readonly total: number;
  readonly #run: Run;
  readonly #byId = new Map<string, Task>();

  constructor(run: Run) {
    this.#run = run;
    this.total = Object.values(run.taskCounts).reduce((sum, count) => sum + count, 0);
  }

  note(task: Task): void {
    this.#byId.set(task.id, task);
  }

  /** A task that it has not heard of is still counted, or a report could read as a pass. */
  results(): RunResults {
    const seen = [...this.#byId.values()].sort((one, other) => (one.id < other.id ? -1 : 1));
    const unseen = Array.from({ length: this.total - seen.length }, () =>
      create(TaskSchema, {
        name: this.#run.name,
        state: TaskState.QUEUED,
        message: "the command was interrupted before it heard of this task",
      }),
    );
    return { run: this.#run, tasks: [...seen, ...unseen].map((task) => ({ task, attempts: [] })) };
  }
}
