import { setTimeout as sleep } from "node:timers/promises";
import type { SimulatedPhone } from "../../../dist/simulator/index.js";

const maxWaitMs = 15_000;

/** Resolves once the agent has taken an idle phone to its home screen, and has stopped calling. */
export async function untilReset(phone: SimulatedPhone) {
  const giveUpAt = performance.now() + maxWaitMs;
  while (performance.now() < giveUpAt) {
    const last = phone.requests.at(-1);
    await phone.drained();
    await sleep(250);
    const isQuiet = last === phone.requests.at(-1);
    if (isQuiet && phone.state.foregroundApp === "com.apple.springboard") return;
  }
}
