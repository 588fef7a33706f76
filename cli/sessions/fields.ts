import { durationMs } from "@bufbuild/protobuf/wkt";
import { formatDuration } from "../../core/duration.js";
import { type Session, SessionStateSchema } from "../../gen/tapfleet/v1/session_pb.js";
import { named, utcTime, word } from "../format.js";
import { printFields } from "../output.js";

export function stateOf({ state, message }: Session): string {
  return [word(SessionStateSchema, state), message].filter(Boolean).join(": ");
}

export function idleTimeoutOf(session: Session | undefined): string {
  return session?.idleTimeout ? formatDuration(durationMs(session.idleTimeout)) : "";
}

export function printSession({ session }: { session?: Session }): void {
  if (!session) return;
  printFields({
    Session: session.id,
    Name: session.name,
    State: stateOf(session),
    Device: named(session.device),
    Host: named(session.host),
    Holder: named(session.caller),
    Lease: session.leaseId,
    "Idle timeout": idleTimeoutOf(session),
    Started: utcTime(session.startedAt),
    Deadline: session.endedAt ? "" : utcTime(session.deadlineAt),
    Ended: utcTime(session.endedAt),
  });
}
