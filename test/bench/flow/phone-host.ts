import { setTimeout as sleep } from "node:timers/promises";
import { type SimulatedPhone, startSimulatedPhone } from "../../../dist/simulator/index.js";
import { untilReset } from "../rig/reset.js";
import { type Call, watchCalls } from "./calls.js";
import { serve } from "./child.js";
import { findMismatch } from "./end-state.js";
import type { Flow } from "./files.js";
import { runFloor } from "./floor.js";

// A process that holds some simulated phones, so that no system under test shares their event loop.

interface Held {
  phone: SimulatedPhone;
  calls: Call[];
}

const timerMs = 50;
const phones = new Map<number, Held>();
const latenessMs: number[] = [];

function heldAt(port: number) {
  const held = phones.get(port);
  if (!held) throw new Error(`no phone listens on port ${port}`);
  return held;
}

/** The simulator spends the model's times in timers, so one more timer shows how late they run. */
async function measureLateness() {
  for (;;) {
    const dueAt = performance.now() + timerMs;
    await sleep(timerMs);
    latenessMs.push(Math.max(0, performance.now() - dueAt));
  }
}

const methods = {
  async start(hasVideo: boolean) {
    const phone = await startSimulatedPhone({ latency: "realistic", mjpegPort: hasVideo && 0 });
    phones.set(phone.port, { phone, calls: [] });
    return { port: phone.port, wdaUrl: phone.url, mjpegUrl: phone.mjpegUrl };
  },
  /** Every run starts with its apps newly launched, so that no end state is left from the run before. */
  async prepare(port: number, flow: Flow) {
    const held = heldAt(port);
    await held.phone.drained();
    for (const step of flow.script.toReversed()) {
      if (step.kind !== "launchApp") continue;
      held.phone.openApp(step.appId);
      held.phone.faults.crashApp();
      held.phone.openApp(step.appId);
    }
    held.calls = [];
  },
  untilReset: (port: number) => untilReset(heldAt(port).phone),
  runFloor: (port: number, flow: Flow) => runFloor(heldAt(port).phone, flow.script),
  inspect(port: number, flow: Flow) {
    const { phone, calls } = heldAt(port);
    return { calls, mismatch: findMismatch(flow.end, phone.state) };
  },
  takeLateness: () => latenessMs.splice(0),
};

export type PhoneHost = typeof methods;

watchCalls((port, call) => phones.get(port)?.calls.push(call));
void measureLateness();
serve(methods);
