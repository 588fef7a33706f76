import { request } from "undici";
import { profiles, type SimulatedPhone } from "../../../dist/simulator/index.js";
import { timeMs } from "../rig/figures.js";
import { drag, swipe, tap } from "./gestures.js";
import type { ScriptStep, Target } from "./steps.js";
import { typeWith } from "./typing.js";

const maxDrags = 50;

async function post(url: string, body: object) {
  const reply = await request(url, { method: "POST", body: JSON.stringify(body) });
  const { value } = (await reply.body.json()) as { value: Record<string, string> };
  if (reply.statusCode !== 200) throw new Error(`WDA answered ${url} with: ${value["message"]}`);
  return value;
}

/**
 * Gives a function that takes one step with no reading at all. It learns where things are, and when
 * the screen is at rest, from the simulator, which costs nothing and which no real runner can do.
 */
export async function openFloor(phone: SimulatedPhone) {
  const { sessionId } = await post(`${phone.url}/session`, { capabilities: {} });
  const send = (path: string, body: object) =>
    post(`${phone.url}/session/${sessionId}${path}`, body);
  await send("/appium/settings", {
    settings: { animationCoolOffTimeout: 0, waitForIdleTimeout: 0 },
  });
  const screen = profiles[phone.model];

  async function reach(
    target: Target,
    onMiss?: (place: ReturnType<typeof phone.locate>) => object,
  ) {
    for (let drags = 0; ; drags++) {
      await phone.whenAtRest();
      const place = phone.locate(target);
      if (place?.isTouchable) return place.center;
      if (!onMiss || drags === maxDrags)
        throw new Error(`${JSON.stringify(target)} cannot be touched`);
      await send("/actions", { actions: onMiss(place) });
    }
  }

  return async (step: ScriptStep) => {
    if (step.kind === "assertVisible" || step.kind === "assertNotVisible") return;
    await phone.whenAtRest();
    if (step.kind === "launchApp") {
      await send("/wda/apps/terminate", { bundleId: step.appId });
      await send("/wda/apps/launch", { bundleId: step.appId });
    } else if (step.kind === "type") {
      await typeWith((text) => send("/wda/keys", { value: [text] }), step);
    } else if (step.kind === "swipe") {
      await send("/actions", { actions: swipe(screen, step.direction) });
    } else if (step.kind === "scrollUntilVisible") {
      await reach(step.target, (place) => drag(screen, step.direction, place?.center));
    } else {
      await send("/actions", { actions: tap(await reach(step.target)) });
    }
  };
}

/** The time of a flow's actions and transitions alone. */
export async function runFloor(phone: SimulatedPhone, script: ScriptStep[]) {
  const take = await openFloor(phone);
  return timeMs(async () => {
    for (const step of script) await take(step);
    await phone.whenAtRest();
  });
}
