import { runInAppium, startAppium } from "./peers/appium.js";
import { printTable, timeMs } from "./rig/figures.js";
import { countAndSignOut, flowRunner, signInAndBrowse } from "./rig/flows.js";
import { startAgent, startPhones, startServer } from "./rig/tapfleet.js";

type Phone = Awaited<ReturnType<typeof startPhones>>[number];

const flows = { "Sign in and browse": signInAndBrowse, "With an alert": countAndSignOut };

/** Once at full speed to warm up, then once by the clock: nearly all of that is the model's waits. */
async function measure(phone: Phone, run: () => Promise<unknown>) {
  phone.setLatency("none");
  await run();
  phone.setLatency("realistic");
  const before = phone.requests.length;
  const seconds = (await timeMs(run)) / 1000;
  const counts = new Map<string, number>();
  for (const { command } of phone.requests.slice(before)) {
    const kind = command.replace(/^\w+ /, "").replace(/[\dA-F-]{36}/, "ID");
    counts.set(kind, (counts.get(kind) ?? 0) + 1);
  }
  return { seconds, calls: [...counts].map(([kind, count]) => `${count} ${kind}`).join(", ") };
}

export default async function flow() {
  const [ourPhone, theirPhone] = await startPhones(2);
  const [server, appium] = await Promise.all([startServer("PostgreSQL"), startAppium()]);
  await startAgent(server, [ourPhone.url]);
  const driver = await appium.openSession(theirPhone.url);
  const rows = [];
  for (const [name, steps] of Object.entries(flows)) {
    const ours = await measure(ourPhone, await flowRunner(server, steps));
    const theirs = await measure(theirPhone, () => runInAppium(driver, steps));
    for (const [system, { seconds, calls }] of Object.entries({ Tapfleet: ours, Appium: theirs })) {
      const ratio = seconds / theirs.seconds;
      rows.push({ Flow: name, System: system, s: seconds, "÷ Appium": ratio, "WDA calls": calls });
    }
  }
  printTable("A 20-step flow on a phone with realistic latency", rows);
}
