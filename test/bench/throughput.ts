import { chosenQueues } from "./peers/queues.js";
import { scoped } from "./rig/cleanup.js";
import { printTable } from "./rig/figures.js";
import { cpuMsOf } from "./rig/processes.js";
import { startPhones } from "./rig/tapfleet.js";

const submitters = 64;
const warmUpMs = 20_000;
const measureMs = 10_000;

export default async function throughput() {
  const rows = [];
  for (const [name, start] of chosenQueues()) {
    const row = await scoped(async () => {
      const { runOne, pids = {} } = await start(
        (await startPhones(submitters)).map((phone) => phone.url),
      );
      const processes = Object.entries({ ...pids, "submitters and phones": process.pid });
      await runFor(warmUpMs, runOne);
      const before = processes.map(([, pid]) => cpuMsOf(pid));
      const { finished, perSecond } = await runFor(measureMs, runOne);
      const cpu = processes.map(([part, pid], index) => [
        `CPU ms per task: ${part}`,
        (cpuMsOf(pid) - (before[index] ?? 0)) / finished,
      ]);
      return { name, perSecond, cpu: Object.fromEntries(cpu) };
    });
    rows.push(row);
  }
  const ours = rows[0]?.perSecond ?? NaN;
  printTable(
    "One-step tasks finished per second, 64 one-at-a-time submitters, 64 phones",
    rows.map(({ name, perSecond, cpu }) => ({
      System: name,
      "Per second": perSecond,
      "Tapfleet ÷ this": ours / perSecond,
      ...cpu,
    })),
  );
}

async function runFor(durationMs: number, runOne: () => Promise<unknown>) {
  const startedAt = performance.now();
  let finished = 0;
  const submitter = async () => {
    for (; performance.now() - startedAt < durationMs; finished++) await runOne();
  };
  await Promise.all(Array.from({ length: submitters }, submitter));
  return { finished, perSecond: (1000 * finished) / (performance.now() - startedAt) };
}
