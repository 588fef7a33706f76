import { messageOf, TapfleetError } from "../core/error.js";
import { plainText } from "../core/plain-text.js";
import { ErrorReason } from "../gen/tapfleet/v1/error_pb.js";

export const exitCodes = { success: 0, flowFailed: 1, badInput: 2, other: 3 } as const;

/** Prints the message alone. `TAPFLEET_DEBUG=1` adds the stack. */
export function reportFailure(error: unknown): void {
  process.stderr.write(`error: ${messageOf(error).split("\n").map(plainText).join("\n")}\n`);
  if (process.env["TAPFLEET_DEBUG"]) console.error(error);
  process.exitCode = isBadInput(error) ? exitCodes.badInput : exitCodes.other;
}

function isBadInput(error: unknown): boolean {
  if (!(error instanceof TapfleetError)) return false;
  return (
    ["invalid_argument", "not_found"].includes(error.code) ||
    error.reason === ErrorReason.NO_MATCHING_DEVICE
  );
}
