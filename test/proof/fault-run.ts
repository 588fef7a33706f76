import { setTimeout as sleep } from "node:timers/promises";
import { enumName } from "../../core/enum-names.js";
import { messageOf } from "../../core/error.js";
import { TaskStateSchema } from "../../gen/tapfleet/v1/task_pb.js";
import { Callers } from "./callers.js";
import { type Fault, faults, outboxFiles, type Scene } from "./faults.js";
import { Ledger } from "./ledger.js";
import { checkPhones } from "./phone-checks.js";
import { checkReplies } from "./reply-checks.js";
import { type Fleet, type FleetOptions, startFleet } from "./rig/fleet.js";
import { insist, until } from "./rig/patience.js";
import { seededRandom } from "./rig/random.js";

export interface RunOptions extends FleetOptions {
  seed: number;
  faults: number;
  /** Some faults bring a task of their own, on top of these. */
  tasks: number;
  longestFaultMs: number;
  /** Default: every kind. */
  kinds?: (keyof typeof faults)[];
}

const faultsAtOnce = 3;
const gapMs = 250;
/** What may be waiting, in faults' shares of the tasks. It keeps the two in step. */
const backlogShares = 4;

/** What a process may say as it exits unasked. A server does not start without its database. */
const foreseenExits = /this host was unpaired or retired|cannot (open|use|reach) the database/i;

/** Every kind comes once before any comes twice. */
function scheduleOf(options: RunOptions) {
  const random = seededRandom(options.seed, "faults");
  const kinds = (options.kinds ?? (Object.keys(faults) as (keyof typeof faults)[])).filter(
    (kind) => options.database === "postgres" || faults[kind].target !== "database",
  );
  const rounds = Array.from({ length: Math.ceil(options.faults / kinds.length) }, () =>
    random.shuffled(kinds),
  );
  return rounds
    .flat()
    .slice(0, options.faults)
    .map((kind) => ({
      kind,
      host: random.below(options.hosts),
      server: random.below(options.database === "postgres" ? 2 : 1),
      durationMs: 200 + random.below(options.longestFaultMs - 200),
    }));
}

export async function faultRun(options: RunOptions) {
  const startedAt = performance.now();
  const ledger = new Ledger();
  const fleet = await startFleet(options, ledger);
  const callers = new Callers(fleet.admin, ledger);
  const stuck = (error: unknown) => void ledger.violations.push(`stuck: ${messageOf(error)}`);

  const [calm, over] = [new AbortController(), new AbortController()];
  const follower = callers.followEvents(over.signal).catch(stuck);
  const users = [
    callers.poll(calm.signal),
    ...["one", "two"].map((name) =>
      callers.holdSessions(seededRandom(options.seed, name), calm.signal),
    ),
  ].map((user) => user.catch(stuck));
  const struck = await strike(options, { fleet, ledger, callers }, stuck);
  calm.abort();
  await Promise.all(users);
  await settle(fleet, callers).catch(stuck);

  checkPhones(ledger);
  const tasks = await checkReplies(fleet, callers, ledger).finally(() => over.abort());
  await follower;
  const programs = [...fleet.servers, ...fleet.hosts].map(({ program }) => program);
  const exits = programs.flatMap((program) => program.exits);
  for (const { who, how, lastWords } of exits) {
    if (how !== "exit code 3" || !foreseenExits.test(lastWords))
      ledger.violations.push(`${who} ended unasked, with ${how}: ${lastWords}`);
  }

  const sessions = ledger.holders.filter(({ kind, commands }) => kind === "session" && commands[0]);
  return {
    violations: ledger.violations,
    logs: programs.map(({ log }) => log),
    figures: {
      seconds: Math.round((performance.now() - startedAt) / 1000),
      faults: struck.length,
      tasks: tasks.length,
      sessions: sessions.length,
      commands: ledger.phones.reduce((sum, { commands }) => sum + commands.length, 0),
      events: ledger.events.length,
      strandedResults: ledger.strandedResults.length,
      ends: tally(tasks.map(({ state }) => enumName(TaskStateSchema, state))),
      kinds: tally(struck),
      unaskedExits: tally(exits.map(({ how }) => how)),
    },
  };
}

/** Gives the kinds of the faults that were carried through. It stops at the first violation. */
async function strike(
  options: RunOptions,
  world: Pick<Scene, "fleet" | "ledger" | "callers">,
  stuck: (error: unknown) => void,
) {
  const { fleet, ledger, callers } = world;
  const random = seededRandom(options.seed, "tasks");
  const share = Math.ceil(options.tasks / options.faults);
  const active = new Map<unknown, Promise<unknown>>();
  const submissions: Promise<void>[] = [];
  const struck: string[] = [];

  for (const { kind, durationMs, ...chosen } of scheduleOf(options)) {
    const [host, server] = [fleet.hosts[chosen.host], fleet.servers[chosen.server]];
    const scene = { ...world, host, server, durationMs } as Scene;
    const fault: Fault = faults[kind];
    const target = targetOf(fault, scene);
    const room = target === "fleet" ? 1 : faultsAtOnce;
    while (active.size >= room || active.has(target) || active.has("fleet"))
      await Promise.race(active.values());
    await callers.untilUnfinished(backlogShares * share).catch(stuck);
    if (ledger.violations.length > 0) break;

    submissions.push(callers.submitMixed(share, random).catch(stuck));
    await sleep(gapMs);
    const striking = fault.strike(scene).then(
      () => struck.push(kind),
      (error) => stuck(`${kind}: ${messageOf(error)}`),
    );
    active.set(
      target,
      striking.finally(() => active.delete(target)),
    );
  }
  await Promise.all([...active.values(), ...submissions]);
  return struck;
}

/** The same value for any two faults that have to take turns. */
function targetOf({ target }: Fault, scene: Scene) {
  if (target === "none") return Symbol();
  return target === "host" || target === "server" ? scene[target] : target;
}

/** With the faults over, everything has to end and every phone come free, with no help. */
async function settle(fleet: Fleet, callers: Callers) {
  await callers.untilUnfinished(0);
  for (const host of fleet.hosts)
    await until("an outbox to empty", async () => (await outboxFiles(host)).length === 0, 30_000);
  const leases = () => insist(() => fleet.admin.fleet.listLeases({}));
  await until("every lease to end", async () => (await leases()).leases.length === 0);
  await fleet.untilAllIdle();
}

function tally(names: string[]) {
  const counts: Record<string, number> = {};
  for (const name of names.toSorted()) counts[name] = (counts[name] ?? 0) + 1;
  return counts;
}
