import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { scratchFolder } from "./rig/cleanup.js";
import { printTable, timeMs } from "./rig/figures.js";
import { flowRunner, signInAndBrowse, yamlOf } from "./rig/flows.js";
import { commandLine } from "./rig/interfaces.js";
import { untilReset } from "./rig/reset.js";
import { startAgent, startPhones, startServer } from "./rig/tapfleet.js";

const phoneCount = 20;
const flowCount = 200;
const kinds = [2, 4, 8, 14].map((length) => signInAndBrowse.slice(0, length));

/**
 * The ideal is the sum of the flows' times, shared evenly among the phones. A flow's time is taken
 * with the fleet otherwise idle, from its first WDA call to its end. So the ideal has no start-up,
 * no dispatch, no contention and no phone that waits for the others at the end.
 */
export default async function suite() {
  const phones = await startPhones(phoneCount);
  const server = await startServer("PostgreSQL");
  await startAgent(
    server,
    phones.map((phone) => phone.url),
  );
  const warmUp = await flowRunner(server, signInAndBrowse);
  await Promise.all(phones.map(() => warmUp()));
  for (const phone of phones) phone.setLatency("realistic");

  const aloneMs: number[] = [];
  for (const steps of kinds) {
    const run = await flowRunner(server, steps);
    await Promise.all(phones.map(untilReset));
    const firstCall = Promise.race(phones.map((phone) => phone.nextRequest("GET /alert/text")));
    const [startedAt] = await Promise.all([firstCall.then(() => performance.now()), run()]);
    aloneMs.push(performance.now() - startedAt);
  }

  const folder = scratchFolder();
  let idealMs = 0;
  for (let index = 0; index < flowCount; index++) {
    const kind = index % kinds.length;
    writeFileSync(join(folder, `${String(index).padStart(3, "0")}.yaml`), yamlOf(kinds[kind]));
    idealMs += aloneMs[kind] / phoneCount;
  }
  await Promise.all(phones.map(untilReset));
  const tookMs = await timeMs(() => commandLine(server)("run", folder));
  printTable(`${flowCount} flows over ${phoneCount} phones with realistic latency`, [
    {
      "Flows alone, s": aloneMs.map((ms) => (ms / 1000).toFixed(1)).join(", "),
      "Ideal s": idealMs / 1000,
      "`tapfleet run` s": tookMs / 1000,
      "÷ ideal": tookMs / idealMs,
    },
  ]);
}
