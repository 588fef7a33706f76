/**
 * The flow's own failure: an assertion, a look-up or a script. `optional` and `retry` forgive only
 * this; any other error is a fault of the phone, WDA or the host.
 */
export class StepFailure extends Error {
  override readonly name = "StepFailure";
}
