import { median, percentile, printTable } from "../rig/figures.js";
import type { Flow } from "./files.js";
import type { Measurement, Run } from "./measure.js";

export type SystemName = "Tapfleet" | "Tapfleet, no video" | "maestro-runner" | "Appium" | "Floor";
export type Measurements = Map<SystemName, Measurement>;

const ours: SystemName[] = ["Tapfleet", "Tapfleet, no video"];

const targets: [ours: SystemName, peer: SystemName, atMost: number][] = [
  ["Tapfleet", "maestro-runner", 0.5],
  ["Tapfleet", "Appium", 0.75],
  ["Tapfleet, no video", "Appium", 1],
  ["Tapfleet", "Floor", 1.25],
];

/** A call waits on about one timer and takes some 300 ms, so this adds under 2% to a flow. */
const maxMeanLateMs = 5;
/** The model is the same in every run. A wider spread suggests that the system itself waited for the processor. */
const maxSpread = 1.1;

const passed = (runs: Run[]) => runs.filter((run) => run.failure === undefined);
const secondsOf = (runs: Run[]) => runs.flatMap((run) => run.ms ?? []).map((ms) => ms / 1000);
const medianSeconds = (runs: Run[]) => median(secondsOf(runs));
const orDash = (figure: number) => (Number.isNaN(figure) ? "–" : figure);

export function printTimes(flows: Flow[], measurements: Measurements) {
  const rows = flows.flatMap((flow, index) =>
    [...measurements].map(([system, { results }]) => {
      const { runs, settings = "" } = results[index];
      return {
        Flow: flow.name,
        System: system,
        "Median s": orDash(medianSeconds(runs)),
        "Fastest s": orDash(percentile(secondsOf(runs), 0)),
        Passed: `${passed(runs).length} of ${runs.length}`,
        Settings: settings,
      };
    }),
  );
  printTable("Flows on the realistic model: the median of the runs that passed", rows);
  console.log(
    "\nTapfleet's time is from submit to result, on a phone that it has reset while idle. " +
      "The peers' times leave out start-up and session creation.",
  );
}

/** A target is met only if Tapfleet also passed every run. */
export function printTargets(flows: Flow[], measurements: Measurements) {
  const rows = flows.map((flow, index) => {
    const row: Record<string, string> = { Flow: flow.name };
    for (const [system, peer, atMost] of targets) {
      const [own, theirs] = [system, peer].map(
        (name) => measurements.get(name)?.results[index].runs,
      );
      if (own && theirs) row[`${system} ÷ ${peer}, at most ${atMost}`] = judge(own, theirs, atMost);
    }
    return row;
  });
  if (Object.keys(rows[0]).length > 1) printTable("Targets", rows);
}

function judge(own: Run[], theirs: Run[], atMost: number) {
  if (passed(own).length === 0) return "missed: Tapfleet never passed";
  if (passed(theirs).length === 0) return "unknown: the peer never passed";
  const ratio = medianSeconds(own) / medianSeconds(theirs);
  if (passed(own).length < own.length) return `${ratio.toFixed(3)} missed: Tapfleet failed a run`;
  return `${ratio.toFixed(3)} ${ratio <= atMost ? "met" : "missed"}`;
}

export function printCalls(flows: Flow[], measurements: Measurements) {
  const rows = flows.flatMap((flow, index) => {
    const byKind = new Map<string, Record<string, string | number>>();
    for (const system of ours) {
      const runs = passed(measurements.get(system)?.results[index].runs ?? []);
      const calls = runs.flatMap((run) => run.calls);
      for (const kind of new Set(calls.map((call) => call.kind))) {
        const times = calls.filter((call) => call.kind === kind).map((call) => call.ms);
        byKind.set(kind, {
          ...(byKind.get(kind) ?? { Flow: flow.name, Call: kind }),
          [`${system}: calls`]: times.length / runs.length,
          [`${system}: s`]: times.reduce((sum, ms) => sum + ms, 0) / runs.length / 1000,
        });
      }
    }
    return [...byKind.values()];
  });
  if (rows.length > 0) printTable("Tapfleet's calls to WDA: the mean of a run that passed", rows);
}

export function printFailures(flows: Flow[], measurements: Measurements) {
  const rows = [...measurements].flatMap(([system, { results }]) =>
    results.flatMap(({ runs }, index) => {
      const [first, ...others] = runs.flatMap((run) => run.failure ?? []);
      if (first === undefined) return [];
      const cause = first.replaceAll(/[\s|]+/g, " ").slice(0, 300);
      return {
        Flow: flows[index].name,
        System: system,
        Runs: others.length + 1,
        "First cause": cause,
      };
    }),
  );
  if (rows.length > 0) printTable("Runs that failed", rows);
}

export function printLoad(measurements: Measurements) {
  const rows = [...measurements].map(([system, { results, load, tookMs }]) => {
    const spreads = results.map(({ runs }) => medianSeconds(runs) / percentile(secondsOf(runs), 0));
    const spread = Math.max(1, ...spreads.filter(Number.isFinite));
    const isSound = load.meanLateMs <= maxMeanLateMs && spread <= maxSpread;
    return {
      System: system,
      "Phones at once": load.phones,
      "Took s": tookMs / 1000,
      "CPU busy %": load.busyShare * 100,
      "Timers late, mean ms": load.meanLateMs,
      "Timers late, p99 ms": load.p99LateMs,
      "Median ÷ fastest, worst flow": spread,
      "Times are": isSound ? "sound" : "in doubt: lower BENCH_PHONES",
    };
  });
  printTable("How well the machine kept the model's time", rows);
}
