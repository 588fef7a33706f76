import { create } from "@bufbuild/protobuf";
import { FlowSchema } from "../../gen/tapfleet/v1/flow_pb.js";
import type { TaskWork } from "../../gen/tapfleet/v1/host_service_pb.js";
import {
  type AttemptResult,
  AttemptResultSchema,
  TaskState,
} from "../../gen/tapfleet/v1/task_pb.js";
import type { Driver } from "../driver/index.js";
import type { Progress } from "../link/progress.js";
import type { Uploads } from "../link/uploads.js";
import { runFlow, type RunTimings } from "../runner/index.js";
import type { Lease, Stop } from "./lease.js";

export interface AttemptServices {
  progress: Progress;
  uploads: Uploads;
  allowedOrigins: readonly string[];
  timings?: Partial<RunTimings>;
}

export const taskStates = {
  succeeded: TaskState.SUCCEEDED,
  failed: TaskState.FAILED,
  errored: TaskState.ERRORED,
};

const statesOfStops: Record<Stop["kind"], TaskState> = {
  cancelled: TaskState.CANCELLED,
  deadline: TaskState.ERRORED,
  "cut off": TaskState.ERRORED,
};

export async function runAttempt(
  task: TaskWork,
  on: { lease: Lease; driver: Driver; deviceId: string },
  services: AttemptServices,
): Promise<AttemptResult> {
  const { attemptId, variables, secrets, skips } = task;
  const { lease, driver, deviceId } = on;
  const { progress, uploads, allowedOrigins, timings } = services;
  const outcome = await runFlow(task.flow ?? create(FlowSchema), {
    driver,
    deviceId,
    variables,
    secrets,
    skips,
    allowedOrigins,
    timings,
    signal: lease.signal,
    beforeCommand: () => lease.check(),
    onStep: (step) => progress.add(attemptId, step),
    saveArtifact: (artifact) => uploads.add(attemptId, artifact),
  });
  progress.end(attemptId);

  const stop = outcome.state === "aborted" ? lease.stop : undefined;
  return create(AttemptResultSchema, {
    attemptId,
    state:
      outcome.state === "aborted"
        ? statesOfStops[stop?.kind ?? "cancelled"]
        : taskStates[outcome.state],
    message: stop?.message ?? outcome.message,
    steps: outcome.steps,
    // A flow that used up its time has had its turn, even if it only looked.
    untouched: !outcome.touchedPhone && stop?.kind !== "deadline",
  });
}
