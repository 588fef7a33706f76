import { TapfleetError } from "../../core/error.js";
import { hasEnded } from "../../core/task-state.js";
import type { Task } from "../../gen/tapfleet/v1/task_pb.js";
import type { TapfleetClient } from "../client.js";
import { Persistence } from "./persistence.js";

export interface FollowOptions {
  persistence?: Persistence;
  /** Gets every task, then each as it changes, and every task again after a reconnection. */
  onTasks?(tasks: Task[]): void | Promise<void>;
}

/** Resolves once every task of the run has ended. */
export function followRun(
  client: TapfleetClient,
  runId: string,
  options: FollowOptions = {},
): Promise<void> {
  const { persistence = new Persistence() } = options;
  return persistence.call(async (callOptions, heard) => {
    let unfinished: Set<string> | undefined;
    for await (const { tasks } of client.tasks.watchRun({ runId }, callOptions)) {
      heard();
      unfinished ??= new Set();
      for (const { id, state } of tasks) {
        if (hasEnded(state)) unfinished.delete(id);
        else unfinished.add(id);
      }
      await options.onTasks?.(tasks);
    }
    // A stream that a stopping server closes in good order looks like the end of the run.
    if (unfinished?.size !== 0) throw new TapfleetError("canceled", "the server ended the watch");
  });
}
