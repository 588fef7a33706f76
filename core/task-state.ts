import { TaskState } from "../gen/tapfleet/v1/task_pb.js";

export function hasEnded(state: TaskState): boolean {
  return state !== TaskState.QUEUED && state !== TaskState.RUNNING;
}
