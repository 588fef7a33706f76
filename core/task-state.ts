import { TaskState } from "../gen/tapfleet/v1/task_pb.js";

export function hasEnded(state: TaskState): boolean {
  return state !== TaskState.QUEUED && state !== TaskState.RUNNING;
}

/** In a run's `task_counts`, the key for the tasks that the caller may not see, whatever their state. */
export const hiddenTasks = "hidden";
