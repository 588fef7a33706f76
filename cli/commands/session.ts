import type { Command } from "commander";
import { formatDuration } from "../../core/duration.js";
import { StepOutcomeSchema } from "../../gen/tapfleet/v1/flow_pb.js";
import { SessionService } from "../../gen/tapfleet/v1/session_service_pb.js";
import { defineCall, defineList } from "../calls.js";
import { utcTime, word } from "../format.js";
import { printSection } from "../output.js";
import { defineDriving } from "../sessions/driving.js";
import { printSession, stateOf } from "../sessions/fields.js";
import { defineHolding } from "../sessions/holding.js";

const rpc = SessionService.method;

export function define(session: Command): void {
  defineLookUps(session);
  defineHolding(session);
  defineDriving(session);
}

function defineLookUps(session: Command): void {
  defineList(
    session
      .command("list")
      .description("list sessions, newest first")
      .option("--device <device>", "only on this device")
      .option("--all", "include ended ones"),
    rpc.listSessions,
    {
      call: ({ sessions }, given: { all?: boolean }) =>
        sessions.listSessions({ ...given, includeEnded: given.all }),
      rowsOf: (reply) => reply.sessions,
      columns: {
        ID: (row) => row.id,
        NAME: (row) => row.name,
        DEVICE: (row) => row.device?.name,
        HOLDER: (row) => row.caller?.name,
        STARTED: (row) => utcTime(row.startedAt),
        STATE: stateOf,
      },
      empty: "No sessions found. --all includes ended ones.",
      defaultLimit: 100,
    },
  );
  defineCall(
    session.command("get <sessionId>").description("show a session and the log of its commands"),
    rpc.getSession,
    ({ sessions }, given) => sessions.getSession(given),
    (reply) => {
      printSession(reply);
      printSection(reply.log, {
        AT: (entry) => formatDuration(entry.startedMs),
        COMMAND: (entry) => entry.text,
        TOOK: (entry) => formatDuration(entry.durationMs),
        OUTCOME: (entry) => word(StepOutcomeSchema, entry.outcome),
      });
    },
  );
}
