import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fromBinary } from "@bufbuild/protobuf";
import { ReportResultsRequestSchema } from "../../gen/tapfleet/v1/host_service_pb.js";
import { intrude, raceEnrollments, suspend, unpair } from "./access-faults.js";
import type { Callers } from "./callers.js";
import { type Ledger, markedCommand, runsOf } from "./ledger.js";
import { type Fleet, type Host, startAgent, startServer } from "./rig/fleet.js";
import { until } from "./rig/patience.js";
import type { Program } from "./rig/program.js";
import { rollBack } from "./rollback.js";

export interface Scene {
  fleet: Fleet;
  ledger: Ledger;
  callers: Callers;
  /** What the seed chose for this fault. */
  host: Host;
  server: Fleet["servers"][number];
  durationMs: number;
}

export interface Fault {
  /** Faults with one target take turns. Others overlap, except with one on the whole fleet. */
  target: "fleet" | "server" | "host" | "database" | "callers" | "none";
  strike(scene: Scene): Promise<unknown>;
}

export const faults = {
  "kill a server": {
    target: "server",
    async strike({ server, durationMs }) {
      await server.program.kill();
      await sleep(durationMs / 4);
      await startServer(server.program);
    },
  },
  "freeze a server": { target: "server", strike: (s) => lasting(s, freeze(s.server.program)) },
  "crash PostgreSQL": { target: "database", strike: async ({ fleet }) => fleet.postgres?.crash() },
  "put a copy of the data back": { target: "fleet", strike: rollBack },
  "kill an agent": { target: "host", strike: (s) => restartAgent(s) },
  "freeze an agent": { target: "host", strike: (s) => lasting(s, freeze(s.host.program)) },
  "cut a link": { target: "host", strike: (s) => lasting(s, s.host.link.cut()) },
  "stall a link": { target: "host", strike: (s) => lasting(s, s.host.link.stall()) },
  "drop an agent's replies": {
    target: "host",
    strike: (s) => lasting(s, s.host.link.dropReplies()),
  },
  "drop the callers' replies": {
    target: "callers",
    strike: (s) => lasting(s, s.fleet.callersLink.dropReplies()),
  },
  "drop a phone's reply": { target: "host", strike: dropPhoneReply },
  "kill an agent that has unsent results": { target: "host", strike: strandResult },
  "cut a link until the lease is lost": { target: "callers", strike: outlastLease },
  "suspend a host": { target: "host", strike: suspend },
  "unpair a host": { target: "host", strike: unpair },
  "race enrollments": { target: "none", strike: raceEnrollments },
  "call as another tenant": { target: "none", strike: intrude },
} satisfies Record<string, Fault>;

async function lasting({ durationMs }: Scene, heal: () => void) {
  await sleep(durationMs);
  heal();
}

function freeze(program: Program) {
  program.signal("SIGSTOP");
  return () => program.signal("SIGCONT");
}

async function restartAgent({ host, ledger }: Scene, whileDown = () => {}) {
  await host.program.kill();
  for (const path of await outboxFiles(host)) {
    const { results } = fromBinary(ReportResultsRequestSchema, await readFile(path));
    ledger.strandedResults.push(...results);
  }
  whileDown();
  await startAgent(host.program);
}

export async function outboxFiles({ stateDir }: Host) {
  const names = await readdir(join(stateDir, "outbox"));
  return names.filter((name) => name.endsWith(".v1")).map((name) => join(stateDir, "outbox", name));
}

/** Submits a task that only this host can take. */
async function submitTo({ callers, host }: Scene, steps: number) {
  const request = { selector: { host: host.name }, priority: 100 };
  const [holder] = await callers.submit({ isSlow: true, steps }, 1, request);
  const isUnderWay = () => holder?.commands.length || !callers.unfinished.has(holder?.id ?? "");
  await until("a task to start", isUnderWay);
  return holder;
}

/** The phone carries out a command and hangs up, which tempts the agent to send it again. */
async function dropPhoneReply(scene: Scene) {
  for (const phone of scene.host.phones) void phone.faults.dropReply(markedCommand);
  await submitTo(scene, 3);
}

async function strandResult(scene: Scene) {
  const { host, ledger } = scene;
  const holder = await submitTo(scene, 10);
  const heal = host.link.cut();
  // With steps still to go at the cut, the server cannot have its result.
  const receivedBefore = holder?.commands.length ?? 0;
  const hasGoneOn = () => (holder?.commands.length ?? 0) > receivedBefore;
  await until("a step", hasGoneOn, 1000).catch(() => {});
  if (hasGoneOn()) {
    await until("a result", async () => (await outboxFiles(host)).length > 0, 30_000).catch(() =>
      ledger.violate(3, `${holder?.id} ran while cut off, and no result reached the outbox`),
    );
  }
  await restartAgent(scene, heal);
}

/** Cuts off the host of a long task until the task has begun again elsewhere. */
async function outlastLease({ callers, fleet }: Scene) {
  const kind = { isSlow: true, steps: 400, retries: 1, retryLost: true };
  const [holder] = await callers.submit(kind, 1, { priority: 100 });
  if (!holder) return;
  const hasEnded = () => !callers.unfinished.has(holder.id ?? "");
  await until("a long task to start", () => holder.commands.length > 0 || hasEnded());
  const host = fleet.hosts.find(({ name }) => name === holder.commands[0]?.phone.host);
  const heal = host?.link.cut();
  // It cannot begin again while the other hosts are away too, so the cut has an end of its own.
  const hasBegunAgain = () => (runsOf(holder)[1]?.length ?? 0) > 5 || hasEnded();
  await until("it to begin again", hasBegunAgain, 45_000).catch(() => {});
  heal?.();
  await callers.cancel(holder);
}
