import { writeFile } from "node:fs/promises";
import { text as readAll } from "node:stream/consumers";
import { durationMs } from "@bufbuild/protobuf/wkt";
import type { Command } from "commander";
import { referToApp } from "../../client/apps/upload.js";
import { screenLines } from "../../client/sessions/screen-text.js";
import { compileSteps } from "../../client/sessions/steps.js";
import { formatDuration } from "../../core/duration.js";
import { checkSelector } from "../../core/selector.js";
import { StepOutcomeSchema } from "../../gen/tapfleet/v1/flow_pb.js";
import {
  type ActionResult,
  type Session,
  SessionStateSchema,
} from "../../gen/tapfleet/v1/session_pb.js";
import { SessionService } from "../../gen/tapfleet/v1/session_service_pb.js";
import { TaskState } from "../../gen/tapfleet/v1/task_pb.js";
import { defineCall, defineList } from "../calls.js";
import { exitCodes } from "../failure.js";
import { named, printSection, utcTime, word } from "../format.js";
import { collect, durationOf, parseSelector, selectHelp } from "../options.js";
import { print, printFields, remark } from "../output.js";
import { addVariableOptions, readVariables, type VariableOptions } from "../runs/variables.js";

interface AcquireFlags {
  device?: string;
  select?: string[];
  app?: string;
  tenant?: string;
}

const rpc = SessionService.method;

/** For a call that takes as long as the queue or the phone does. */
const patiently = { timeoutMs: undefined };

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

function defineHolding(session: Command): void {
  defineCall(
    session
      .command("acquire")
      .description("borrow a phone, and print the session's id")
      .option("--device <device>", "this device")
      .option("--select <KEY=VALUE>", selectHelp, collect)
      .option("--name <name>", "what lists call the session")
      .option("--app <app>", "install this first: an .ipa, a build's id or a bundle id")
      .option(
        "--wait-timeout <duration>",
        "how long to wait for a phone",
        durationOf("--wait-timeout"),
      )
      .option(
        "--idle-timeout <duration>",
        "end it after this long without a command",
        durationOf("--idle-timeout"),
      )
      .option("--max-age <duration>", "end it after this long in any case", durationOf("--max-age"))
      .option("--tenant <tenant>", "for a platform administrator"),
    rpc.acquireSession,
    async (client, { device, select = [], ...given }: AcquireFlags) => {
      const selector = checkSelector(
        parseSelector(device ? [`device=${device}`, ...select] : select),
      );
      const app = given.app && (await referToApp(client, given.app, { tenant: given.tenant }));
      return client.sessions.acquireSession({ ...given, selector, app }, patiently);
    },
    ({ session: held }) => {
      print(held?.id ?? "");
      remark(
        `You hold ${held?.device?.name} until you release it, or leave it idle for ${idleTimeoutOf(held)}.`,
      );
    },
  );
  defineCall(
    session
      .command("extend <sessionId>")
      .description("move a session's deadline")
      .option(
        "--max-age <duration>",
        "counted from now; default: the most allowed",
        durationOf("--max-age"),
      ),
    rpc.extendSession,
    ({ sessions }, given) => sessions.extendSession(given),
    printSession,
  );
  defineCall(
    session
      .command("release <sessionId>")
      .description("end a session, or as an administrator take its phone back"),
    rpc.releaseSession,
    ({ sessions }, given) => sessions.releaseSession(given),
    printSession,
  );
}

function defineDriving(session: Command): void {
  defineCall(
    addVariableOptions(
      session
        .command("act <sessionId> <steps...>")
        .description(
          "run steps such as 'tapOn: Sign in', or with - a YAML list from stdin, and print the screen",
        ),
    ),
    rpc.act,
    async ({ sessions }, given: VariableOptions & { sessionId?: string; steps: string[] }) => {
      const { sessionId, steps } = given;
      const yaml =
        steps.join() === "-"
          ? await readAll(process.stdin)
          : steps.map((step) => `- ${step.replaceAll("\n", "\n  ")}`).join("\n");
      const action = {
        flow: compileSteps(yaml),
        ...readVariables(given),
        thenRead: { elements: true },
      };
      const reply = await sessions.act({ sessionId, action }, patiently);
      process.exitCode = exitCodeOf(reply.result);
      return reply;
    },
    ({ result }) => {
      if (result?.message) remark(result.message);
      if (result?.files.length)
        remark("Screenshots are not saved here; use `tapfleet session screen --screenshot`.");
      if (result?.screen) print(...screenLines(result.screen));
    },
  );
  defineCall(
    session
      .command("screen <sessionId>")
      .description("print what can be read or touched")
      .option("--screenshot <file>", "also save a PNG, one pixel to the point"),
    rpc.readScreen,
    async (
      { sessions },
      { sessionId, screenshot }: { sessionId?: string; screenshot?: string },
    ) => {
      const wanted = { elements: true, screenshot: screenshot !== undefined };
      const reply = await sessions.readScreen({ sessionId, wanted }, patiently);
      if (screenshot && reply.screen) await writeFile(screenshot, reply.screen.screenshot);
      return reply;
    },
    ({ screen }) => screen && print(...screenLines(screen)),
  );
  defineCall(
    session
      .command("wda-url <sessionId>")
      .description("print a secret URL for your own Appium's appium:webDriverAgentUrl"),
    rpc.createWdaUrl,
    ({ sessions }, given) => sessions.createWdaUrl(given),
    ({ url }) => print(url),
  );
}

function exitCodeOf(result: ActionResult | undefined): number {
  if (result?.state === TaskState.SUCCEEDED) return exitCodes.success;
  return result?.state === TaskState.FAILED ? exitCodes.flowFailed : exitCodes.other;
}

function stateOf({ state, message }: Session): string {
  return [word(SessionStateSchema, state), message].filter(Boolean).join(": ");
}

function idleTimeoutOf(session: Session | undefined): string {
  return session?.idleTimeout ? formatDuration(durationMs(session.idleTimeout)) : "";
}

function printSession({ session }: { session?: Session }): void {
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
