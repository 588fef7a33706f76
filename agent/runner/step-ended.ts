import type { StepOutcome } from "../../gen/tapfleet/v1/flow_pb.js";

/** A step that did not pass and has been reported, on its way out through the steps round it. */
export class StepEnded extends Error {
  override readonly name = "StepEnded";

  constructor(
    readonly outcome: StepOutcome.FAILED | StepOutcome.ERRORED | StepOutcome.CANCELLED,
    message: string,
    /** Whether `optional` and `retry` may let the flow go on. */
    readonly isForgivable = false,
  ) {
    super(message);
  }
}
