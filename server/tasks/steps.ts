import { create, fromBinary, toBinary } from "@bufbuild/protobuf";
import type { StepResult } from "../../gen/tapfleet/v1/flow_pb.js";
import { AttemptResultSchema } from "../../gen/tapfleet/v1/task_pb.js";

// Steps are stored as an `AttemptResult` that holds nothing else.

export function encodeSteps(steps: StepResult[]): Buffer {
  return Buffer.from(toBinary(AttemptResultSchema, create(AttemptResultSchema, { steps })));
}

export function decodeSteps(stored: Buffer): StepResult[] {
  return fromBinary(AttemptResultSchema, stored).steps;
}
