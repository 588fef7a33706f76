import { pino } from "pino";
import { pause } from "../../core/wakeup.js";
import { createWdaDriver, type WdaDriver } from "../ios/index.js";
import type { LocalDevice } from "../state/devices.js";
import { Upkeep } from "../upkeep/upkeep.js";
import { readPhone, requireTrust } from "../usb/usbmuxd.js";
import { driverAddressOf } from "../work/driver-address.js";
import { type Bench, exercises } from "./exercises.js";
import { checkExposure } from "./exposure.js";
import { failed, type Finding, ok, type Outcome, outcomeOf, skipped, warning } from "./finding.js";

export interface PhoneCheckOptions {
  stateDir: string;
  /** Without it nothing is started, and nothing is sent that changes the phone or WDA's session. */
  exercise: boolean;
  /** What the agent last reported to be wrong with it. */
  lastReason: string | undefined;
  signal: AbortSignal;
}

const startPollMs = 200;

export async function checkDevice(
  device: LocalDevice,
  options: PhoneCheckOptions,
): Promise<Finding[]> {
  const { udid } = device;
  const { signal, exercise } = options;
  const findings: Finding[] = [];
  const check = async (
    name: string,
    run: () => Promise<Outcome | void>,
    isTimed = true,
  ): Promise<boolean> => {
    const startedAt = performance.now();
    const outcome = await outcomeOf(async () => (await run()) ?? ok());
    const hasLatency = isTimed && outcome.verdict === "ok";
    const latencyMs = hasLatency ? Math.round(performance.now() - startedAt) : undefined;
    findings.push({ subject: device.name, check: name, ...outcome, latencyMs });
    return outcome.verdict !== "failed";
  };
  if (udid && !(await check("cable", () => checkCable(udid), false))) return findings;

  const driver = createWdaDriver(driverAddressOf(device));
  const finished = new AbortController();
  const log = pino({ enabled: false });
  const upkeep = new Upkeep(device, driver, { stateDir: options.stateDir, log, onChange() {} });
  const supervised = exercise ? upkeep.supervisor?.run(finished.signal) : undefined;
  try {
    if (supervised && !(await check("launch", () => untilStarted(upkeep, signal)))) return findings;
    if (!(await check("WDA", () => checkWda(device, driver, options), false))) return findings;
    await check("main queue", () => checkQueue(driver, signal));
    const wifiAddress = async (): Promise<string> => (await driver.describe(signal)).ios?.ip ?? "";
    await check("exposure", async () => checkExposure(device, await wifiAddress()), false);
    if (!exercise || findings.some(({ verdict }) => verdict === "failed")) return findings;

    const phone = driver.control({ signal });
    const bench: Bench = { driver, phone, signal, screen: { width: 0, height: 0, scale: 0 } };
    for (const step of exercises) {
      const passed = await check(step.name, () => step.run(bench));
      if (passed || !(step.isGate || driver.hasUnansweredCommand || signal.aborted)) continue;
      await check("the rest", async () => skipped("mend the failure above first"));
      break;
    }
    return findings;
  } finally {
    finished.abort();
    await Promise.all([supervised, driver.close()]);
  }
}

async function checkCable(udid: string): Promise<Outcome> {
  await requireTrust(udid);
  const { model, iosVersion } = await readPhone(udid);
  return ok(`${model}, iOS ${iosVersion}, trusts this host`);
}

/** The first failure is the answer, where an agent would try again. */
async function untilStarted(upkeep: Upkeep, signal: AbortSignal): Promise<Outcome> {
  for (;;) {
    const { verdict } = await outcomeOf(() => upkeep.probe(signal).then(() => ok()));
    const { failure, canRestart } = upkeep.supervisor ?? {};
    if (verdict === "ok") return ok(canRestart ? "" : "it was running already");
    if (failure) return failed(failure);
    await pause(startPollMs, signal);
    signal.throwIfAborted();
  }
}

async function checkWda(
  device: LocalDevice,
  driver: WdaDriver,
  options: PhoneCheckOptions,
): Promise<Outcome> {
  const outcome = await outcomeOf(async () => {
    const { build, os } = await driver.describe(options.signal);
    return ok(`version ${build?.version ?? "unknown"} on iOS ${os.version}`);
  });
  if (outcome.verdict === "ok" || !device.launcher) return outcome;
  const last = options.lastReason ? ` The agent last reported: ${options.lastReason}` : "";
  return failed(
    `it is not running. \`agent run\` starts it, and so does \`agent doctor --exercise\`.${last}`,
  );
}

async function checkQueue(driver: WdaDriver, signal: AbortSignal): Promise<Outcome> {
  await driver.probe(signal);
  const isLocked = await driver.control({ signal }).isLocked();
  return isLocked ? warning("locked: unlock the phone, and set Auto-Lock to Never") : ok();
}
