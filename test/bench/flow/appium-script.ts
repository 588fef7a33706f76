import { setTimeout as sleep } from "node:timers/promises";
import type { Rect, Size } from "../../../dist/simulator/screen/geometry.js";
import { drag, isClearOfBars, swipe } from "./gestures.js";
import type { Direction, ScriptStep, Target } from "./steps.js";
import { typeWith } from "./typing.js";

/** Each find then says where its elements are, which spares an assertion a second call and `visible`. */
export const findSettings = {
  shouldUseCompactResponses: false,
  elementResponseAttributes: "type,rect",
  snapshotMaxDepth: 62,
};

const elementKey = "element-6066-11e4-a52e-4f735466cecf";
const waitMs = 7000;
const pollMs = 20;
const maxDrags = 50;

interface Found {
  [elementKey]: string;
  type: string;
  rect: Rect;
}

/** Takes the steps as a good test would: one find for each element, with an explicit wait, and no needless call. */
export async function runScript(driver: WebdriverIO.Browser, screen: Size, script: ScriptStep[]) {
  let field: string | undefined;
  const find = finder(driver, screen);
  for (const step of script) {
    if (step.kind === "launchApp") {
      await driver.executeScript("mobile: terminateApp", [{ bundleId: step.appId }]);
      await driver.executeScript("mobile: launchApp", [{ bundleId: step.appId }]);
    } else if (step.kind === "type") {
      const id = (field ??= (await driver.getActiveElement())[elementKey]);
      await typeWith((text) => driver.elementSendKeys(id, text), step);
    } else if (step.kind === "swipe") {
      await driver.performActions(swipe(screen, step.direction));
    } else if (step.kind === "scrollUntilVisible") {
      await scrollTo(driver, screen, step.target, step.direction);
    } else if (step.kind === "assertNotVisible") {
      await waitFor(step, async () => !(await find(step.target))?.isOnScreen);
    } else {
      const element = await waitFor(step, async () => {
        const found = await find(step.target);
        return found?.isOnScreen && found;
      });
      if (step.kind !== "tapOn") continue;
      await driver.elementClick(element.id);
      field = element.isField ? element.id : undefined;
    }
  }
}

/** Of several matches it takes the last one on the screen, since alerts and sheets come last in the tree. */
function finder(driver: WebdriverIO.Browser, { width, height }: Size) {
  return async (target: Target) => {
    const text = "text" in target && JSON.stringify(target.text);
    const matches = await ("id" in target
      ? driver.findElements("accessibility id", target.id)
      : driver.findElements("-ios predicate string", `label == ${text} OR value == ${text}`));
    const elements = (matches as Found[]).map(({ [elementKey]: id, type, rect }) => {
      const center = { x: rect.x + rect.width / 2, y: rect.y + rect.height / 2 };
      const isOnScreen = center.x >= 0 && center.x < width && center.y >= 0 && center.y < height;
      return { id, center, isOnScreen, isField: /Field|TextView/.test(type) };
    });
    return elements.findLast(({ isOnScreen }) => isOnScreen) ?? elements.at(0);
  };
}

async function scrollTo(
  driver: WebdriverIO.Browser,
  screen: Size,
  target: Target,
  direction: Direction,
) {
  let lastY;
  for (let drags = 0; drags < maxDrags; drags++) {
    const found = await finder(driver, screen)(target);
    const isAtEnd = found?.center.y === lastY;
    if (found?.isOnScreen && (isAtEnd || isClearOfBars(found.center, screen))) return;
    lastY = found?.center.y;
    await driver.performActions(drag(screen, direction, found?.center));
  }
  throw new Error(`scrolling did not bring ${JSON.stringify(target)} into view`);
}

async function waitFor<T>(step: ScriptStep, look: () => Promise<T | false | undefined>) {
  for (
    const giveUpAt = performance.now() + waitMs;
    performance.now() < giveUpAt;
    await sleep(pollMs)
  ) {
    const seen = await look();
    if (seen) return seen;
  }
  throw new Error(`gave up waiting at ${JSON.stringify(step)}`);
}
