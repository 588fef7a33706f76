import type { Logger } from "pino";
import { messageOf } from "../../core/error.js";
import { pause, Wakeup } from "../../core/wakeup.js";
import { Availability } from "../../gen/tapfleet/v1/fleet_pb.js";
import { type Candidate, deviceViews, toCandidate } from "../fleet/device-view.js";
import { availabilityOf } from "../fleet/status.js";
import type { Database } from "../storage/database.js";
import { chunked } from "../storage/reader.js";
import type { AssignmentStream } from "./assignment-stream.js";
import { readLanes } from "./queue.js";
import { Roster } from "./roster.js";
import { checkStreams, streamSuperseded } from "./stream-checks.js";

const hostsPerQuery = 250;
/** A poll is worked off a little in each pass, so that work which is hinted never waits behind it. */
const polledPerPass = 25;
/** More of a long lane is offered as the first claims come in. */
const offersPerLane = 64;
/** A large fleet is polled in parts, though every host at least once in half a heartbeat. */
const hostsPerPoll = 1000;

/**
 * Offers waiting work to the idle devices of the hosts whose streams this server holds. It writes
 * nothing. Hints make it quick; its poll makes it certain, and repeats offers that got no answer.
 */
export class Dispatcher {
  /** Hears of each pass that succeeds. */
  onPass: ((durationMs: number) => void) | undefined;
  readonly #database: Database;
  readonly #log: Logger;
  readonly #streams = new Map<string, AssignmentStream>();
  readonly #roster = new Roster();
  readonly #wakeup = new Wakeup();
  readonly #hostsToCheck = new Set<string>();
  readonly #hostsToRead = new Set<string>();
  readonly #anchorsToRead = new Set<string>();
  /** The hosts that are left in this round of polls, and those of this poll that have yet to be read. */
  #unpolled: string[] = [];
  readonly #polled = new Set<string>();

  constructor(database: Database, log: Logger) {
    this.#database = database;
    this.#log = log;
    database.hints.subscribe("work", (anchor) => {
      if (this.#roster.has(anchor)) this.#mark(this.#anchorsToRead, anchor);
    });
    database.hints.subscribe("host", (hostId) => {
      if (this.#streams.has(hostId)) this.#mark(this.#hostsToRead, hostId);
    });
    database.hints.subscribe("nudge", (hostId) => {
      this.#streams.get(hostId)?.nudge();
      if (this.#streams.has(hostId)) this.#mark(this.#hostsToCheck, hostId);
    });
  }

  attach(stream: AssignmentStream): void {
    const { id, streamNumber } = stream.owner;
    const other = this.#streams.get(id);
    if (other && other.owner.streamNumber > streamNumber) return stream.end(streamSuperseded());
    other?.end(streamSuperseded());
    this.#streams.set(id, stream);
    this.#mark(this.#hostsToRead, id);
  }

  /** An old stream's end touches nothing of its successor's. */
  detach(stream: AssignmentStream): void {
    const { id } = stream.owner;
    if (this.#streams.get(id) !== stream) return;
    this.#streams.delete(id);
    this.#mark(this.#hostsToRead, id);
  }

  async run(signal: AbortSignal): Promise<void> {
    const { pollMs } = this.#database.settings;
    for (let pollAt = 0; !signal.aborted;) {
      try {
        const startedAt = performance.now();
        if (startedAt >= pollAt) {
          pollAt = startedAt + pollMs;
          await this.#poll();
        }
        await this.#pass();
        this.onPass?.(performance.now() - startedAt);
      } catch (error) {
        this.#log.error({ cause: messageOf(error) }, "dispatch failed; trying again");
        await pause(pollMs, signal);
      }
      await this.#wakeup.wait(signal, Math.max(0, pollAt - performance.now()));
    }
  }

  #mark(set: Set<string>, key: string): void {
    set.add(key);
    this.#wakeup.wake();
  }

  async #poll(): Promise<void> {
    const { pollMs, heartbeatMs } = this.#database.settings;
    // With nothing waiting, a hint that was missed has cost nothing.
    const isWorkWaiting = await this.#database
      .read()
      .from("queue")
      .orderBy("deadline_at")
      .first("id");
    if (this.#unpolled.length === 0) this.#unpolled = [...this.#streams.keys()];
    const share = Math.ceil((this.#streams.size * 2 * pollMs) / heartbeatMs);
    for (const hostId of this.#unpolled.splice(0, Math.max(hostsPerPoll, share))) {
      this.#hostsToCheck.add(hostId);
      if (isWorkWaiting) this.#polled.add(hostId);
    }
  }

  async #pass(): Promise<void> {
    const db = this.#database.read();
    const toCheck = take(this.#hostsToCheck, 4 * polledPerPass);
    await checkStreams(
      db,
      toCheck.flatMap((id) => this.#streams.get(id) ?? []),
    );
    for (const hostId of take(this.#polled, polledPerPass)) this.#hostsToRead.add(hostId);
    if (this.#hostsToCheck.size + this.#polled.size > 0) this.#wakeup.wake();

    for (const hostIds of chunked(take(this.#hostsToRead), hostsPerQuery)) {
      const idle = new Map(hostIds.map((id): [string, Candidate[]] => [id, []]));
      const connected = hostIds.filter((id) => this.#streams.has(id));
      for (const view of await deviceViews(db)
        .whereIn("devices.host_id", connected)
        .whereNull("leases.id")) {
        if (availabilityOf(db, view) === Availability.IDLE)
          idle.get(view.host_id)?.push(toCandidate(view));
      }
      for (const [hostId, devices] of idle) {
        for (const anchor of this.#roster.replace(hostId, devices)) this.#anchorsToRead.add(anchor);
      }
    }

    const anchors = take(this.#anchorsToRead).filter((anchor) => this.#roster.has(anchor));
    const lanes = await readLanes(db, anchors, offersPerLane);
    for (const lane of lanes.toSorted((a, b) => b.rank - a.rank)) {
      for (const device of this.#roster.pick(lane))
        this.#streams.get(device.hostId)?.offer(device.id);
    }
  }
}

function take(set: Set<string>, count = Infinity): string[] {
  const taken: string[] = [];
  for (const key of set) {
    if (taken.length === count) break;
    taken.push(key);
    set.delete(key);
  }
  return taken;
}
