import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../../../dist/core/error.js";
import type { Call } from "./calls.js";
import type { Flow } from "./files.js";
import { type Phone, type PhoneOptions, type Phones, startHostedPhones } from "./phones.js";

export const runCount = Number(process.env["BENCH_RUNS"] ?? 20);
if (!Number.isInteger(runCount) || runCount < 1)
  throw new Error("BENCH_RUNS must be a whole number from 1");

/** `BENCH_PHONES=8` eases the load on a machine that cannot keep time with more. */
const maxPhones = Number(process.env["BENCH_PHONES"] ?? Infinity);

const maxRunMs = 240_000;

/** One way to run flows: a system, with one choice of its settings. */
export interface Runner {
  settings?: string;
  /** Whether these settings could matter to a flow. By default they could. */
  suits?(flow: Flow): boolean;
  /** Resolves when the system is ready for the phone's next run. */
  rest?(phone: Phone): Promise<void>;
  /** Gives the time that the flow took, in milliseconds, or rejects if the system says that it failed. */
  run(phone: Phone, flow: Flow): Promise<number>;
}

export interface System {
  phones: PhoneOptions;
  /** Gives a runner for each choice of settings that is worth trying, the safest last. */
  start(phones: Phone[], flows: Flow[]): Promise<Runner[]>;
}

/** A run that passed has its time, and any other has its failure. */
export interface Run {
  ms?: number;
  failure?: string;
  calls: Call[];
}

export type Measurement = Awaited<ReturnType<typeof measure>>;

/** Runs every flow `runCount` times, side by side on the system's phones. */
export async function measure(system: System, flows: Flow[]) {
  const startedAt = performance.now();
  const count = Math.min(system.phones.count, maxPhones, flows.length * Math.max(runCount, 2));
  const phones = await startHostedPhones({ ...system.phones, count });
  const runners = await system.start(phones.all, flows);
  const readLoad = await phones.watchLoad();
  // Phones that ran in step would all want the processor at the same moments.
  for (const { index } of phones.all) void phones.use(() => sleep((index / count) * 5000));
  const results = await Promise.all(flows.map((flow) => measureFlow(phones, runners, flow)));
  return { results, load: await readLoad(), tookMs: performance.now() - startedAt };
}

/**
 * Tries each runner once, then takes those that passed from the fastest on, until one passes every
 * time. If none does, the result is that of the last one tried, or of the safest if none passed at all.
 */
async function measureFlow(phones: Phones, all: Runner[], flow: Flow) {
  const runners = all.filter((runner) => runner.suits?.(flow) ?? true);
  const ladder = runners.length > 1 ? await rank(phones, runners, flow) : runners;
  for (const runner of ladder.slice(0, -1)) {
    const runs = await repeat(phones, runner, flow, { stopsAtFailure: true });
    if (runs.every((run) => run.failure === undefined)) return { settings: runner.settings, runs };
  }
  const [last] = ladder.length > 0 ? ladder.slice(-1) : runners.slice(-1);
  return {
    settings: last.settings,
    runs: await repeat(phones, last, flow, { stopsAtFailure: false }),
  };
}

async function rank(phones: Phones, runners: Runner[], flow: Flow) {
  const tried = await Promise.all(
    runners.map(async (runner) => {
      const { ms } = await phones.use((phone) => runOnce(phone, runner, flow));
      return ms === undefined ? [] : [{ runner, ms }];
    }),
  );
  return tried
    .flat()
    .toSorted((a, b) => a.ms - b.ms)
    .map(({ runner }) => runner);
}

async function repeat(
  phones: Phones,
  runner: Runner,
  flow: Flow,
  { stopsAtFailure }: { stopsAtFailure: boolean },
) {
  const runs: Run[] = [];
  const runNext = async (phone: Phone) => {
    if (stopsAtFailure && runs.some((run) => run.failure !== undefined)) return;
    runs.push(await runOnce(phone, runner, flow));
  };
  // The flows take turns, so that they all meet the same load.
  await Promise.all(Array.from({ length: runCount }, (_, turn) => phones.use(runNext, turn)));
  return runs;
}

/** A run passes only if the system says so and the phone shows that the flow did what it says. */
async function runOnce(phone: Phone, runner: Runner, flow: Flow): Promise<Run> {
  await runner.rest?.(phone);
  await phone.prepare(flow);
  let ms;
  try {
    ms = await Promise.race([runner.run(phone, flow), giveUp()]);
  } catch (error) {
    return { failure: messageOf(error), calls: [] };
  }
  const { calls, mismatch } = await phone.inspect(flow);
  return mismatch ? { failure: `it reported a pass, but ${mismatch}`, calls } : { ms, calls };
}

/** A task for a phone that has left service would wait for ever. */
async function giveUp(): Promise<never> {
  await sleep(maxRunMs, undefined, { ref: false });
  throw new Error(`it did not end within ${maxRunMs / 1000} s`);
}
