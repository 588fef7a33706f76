import { compileSteps } from "../../client/sessions/steps.js";
import type { Event } from "../../gen/tapfleet/v1/event_service_pb.js";
import type { AttemptResult } from "../../gen/tapfleet/v1/task_pb.js";
import type { ReceivedRequest } from "../../simulator/request-log.js";
import type { SimulatedPhone } from "../../simulator/simulated-phone.js";

/** A task or a session. Its commands set a location: the latitude is its mark, the longitude the step. */
export interface Holder {
  mark: number;
  kind: "task" | "session";
  /** From the acknowledgement. */
  id?: string;
  /** When its caller first asked for it. */
  askedAt: number;
  steps: number;
  /** The phone takes a while over each of its commands. */
  isSlow?: boolean;
  retries: number;
  retryLost?: boolean;
  /** Its last step launches an app that is not there. */
  mustFail?: boolean;
  /** It had not ended when the data was copied, and the copy was put back. */
  wasRolledBack?: boolean;
  /** Each end that a reply gave for a task, in order. */
  toldEnds: string[];
  /** The steps of a session that its caller was told had succeeded. */
  toldSteps: number[];
  commands: Command[];
}

export interface Phone {
  name: string;
  host: string;
  commands: Command[];
}

export interface Command {
  holder: Holder;
  phone: Phone;
  step: number;
  at: number;
}

/** A suspension or an unpairing. It was in force at least from `from` to `to`. */
export interface Revocation {
  host: string;
  askedAt: number;
  from: number;
  to: number;
}

export const markedCommand = "POST /wda/simulatedLocation";
const scale = 1e4;
const slowStepMs = 50;

/** What the phones received and what callers were told. None of it comes from the servers' tables. */
export class Ledger {
  readonly holders: Holder[] = [];
  readonly phones: Phone[] = [];
  readonly revocations: Revocation[] = [];
  /** As the follower got them, over all its reconnections. */
  readonly events: Event[] = [];
  /** The events that acknowledged transitions have to have written. */
  readonly promisedEvents: { type: string; reason: string }[] = [];
  /** What was on disk in the outboxes of killed agents. */
  readonly strandedResults: AttemptResult[] = [];
  /** The ranges of ids, which sort by time, that were given out between a copy and its return. */
  readonly forgottenAttempts: { from: string; to: string }[] = [];
  readonly secrets = new Set<string>();
  readonly violations: string[] = [];

  violate(guarantee: number, what: string) {
    this.violations.push(`guarantee ${guarantee}: ${what}`);
  }

  noteSecret(secret: string) {
    this.secrets.add(secret);
    return secret;
  }

  newHolder(fields: Pick<Holder, "kind"> & Partial<Holder>) {
    const blank = { steps: 3, retries: 0, toldEnds: [], toldSteps: [], commands: [] };
    const holder = { ...blank, mark: this.holders.length, askedAt: performance.now(), ...fields };
    this.holders.push(holder);
    return holder as Holder;
  }

  observe(simulated: SimulatedPhone, identity: Omit<Phone, "commands">) {
    const phone: Phone = { ...identity, commands: [] };
    this.phones.push(phone);
    // A matcher that never matches sees every request as it arrives.
    void simulated.nextRequest((request) => {
      const holder = this.#holderOf(request);
      if (!holder) return false;
      const step = Math.round(Number(request.body["longitude"]) * scale);
      const command = { holder, phone, step, at: performance.now() };
      phone.commands.push(command);
      holder.commands.push(command);
      return false;
    });
    simulated.faults.delay((request) => Boolean(this.#holderOf(request)?.isSlow), slowStepMs);
  }

  #holderOf({ command, body }: ReceivedRequest) {
    if (command !== markedCommand) return undefined;
    return this.holders[Math.round(Number(body["latitude"]) * scale)];
  }
}

export function markedFlow({ mark, steps, mustFail }: Holder, firstStep = 0) {
  const degrees = (count: number) => (count / scale).toFixed(4);
  const lines = Array.from(
    { length: steps },
    (_, step) =>
      `- setLocation: { latitude: ${degrees(mark)}, longitude: ${degrees(firstStep + step)} }`,
  );
  if (mustFail) lines.push("- launchApp: dev.tapfleet.missing");
  return compileSteps(lines.join("\n"));
}

/** A holder's commands, divided by phone, and wherever a phone got a task's first step. */
export function runsOf(holder: Holder) {
  const runs: Command[][] = [];
  for (const command of holder.commands) {
    const run = runs.findLast(([first]) => first?.phone === command.phone);
    if (run && (command.step > 0 || holder.kind === "session")) run.push(command);
    else runs.push([command]);
  }
  return runs;
}
