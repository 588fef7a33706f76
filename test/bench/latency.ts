import { setTimeout as sleep } from "node:timers/promises";
import { chosenQueues } from "./peers/queues.js";
import { scoped } from "./rig/cleanup.js";
import { median, percentile, printTable, sample } from "./rig/figures.js";
import { startPhones } from "./rig/tapfleet.js";

type Phone = Awaited<ReturnType<typeof startPhones>>[number];

const warmUpMs = 20_000;

/** From the submit until the phone's first POST, with a pause between so that all is idle. Tapfleet's is of its reset. */
export function sampleDispatch(count: number, phone: Phone, runOne: () => Promise<unknown>) {
  return sample(count, async () => {
    await sleep(20);
    const startedAt = performance.now();
    const reached = phone.nextRequest(/^POST /).then(() => performance.now() - startedAt);
    await runOne();
    return reached;
  });
}

export default async function latency() {
  const rows = [];
  for (const [name, start] of chosenQueues()) {
    const samples = await scoped(async () => {
      const [phone] = await startPhones(1);
      const { runOne } = await start([phone.url]);
      for (const warmAt = performance.now() + warmUpMs; performance.now() < warmAt;) await runOne();
      return sampleDispatch(200, phone, runOne);
    });
    rows.push({ name, p50: median(samples), p99: percentile(samples, 0.99) });
  }
  const [ours] = rows;
  printTable(
    "Submit to first WDA command, idle fleet",
    rows.map(({ name, p50, p99 }) => ({
      System: name,
      "p50 ms": p50,
      "p99 ms": p99,
      "Tapfleet ÷ this, p50": ours.p50 / p50,
      "Tapfleet ÷ this, p99": ours.p99 / p99,
    })),
  );
}
