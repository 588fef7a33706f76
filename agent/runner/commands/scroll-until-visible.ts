import { isDeepStrictEqual } from "node:util";
import { valueRules } from "../../../core/flow/values.js";
import { Direction, type ScrollUntilVisibleStep } from "../../../gen/tapfleet/v1/flow_pb.js";
import type { Rect } from "../../driver/index.js";
import type { Scope } from "../scope.js";
import { centerOf, shareOnScreen } from "../screen/geometry.js";
import { missFailure } from "../screen/look-up.js";
import { select } from "../screen/matching.js";
import { compileQuery } from "../screen/query.js";
import { reach } from "../screen/reach.js";
import type { Element, Screen } from "../screen/screen.js";
import { StepFailure } from "../step-failure.js";
import { swipeFrom } from "./swipe.js";

/** The last row of a list can never reach the centre. */
const maxCenteringSwipes = 4;

/** By the side on which the element lies. */
const sides = {
  [Direction.UNSPECIFIED]: { finger: Direction.UP, axis: "y", sign: 1 },
  [Direction.DOWN]: { finger: Direction.UP, axis: "y", sign: 1 },
  [Direction.UP]: { finger: Direction.DOWN, axis: "y", sign: -1 },
  [Direction.RIGHT]: { finger: Direction.LEFT, axis: "x", sign: 1 },
  [Direction.LEFT]: { finger: Direction.RIGHT, axis: "x", sign: -1 },
} as const;

export async function scrollUntilVisible(
  step: ScrollUntilVisibleStep,
  scope: Scope,
): Promise<void> {
  const { run } = scope;
  const query = await compileQuery(step.element, scope);
  const timeoutMs = await scope.read("timeout", step.timeoutMs || "20000", valueRules.timeout);
  const speed = await scope.read("speed", step.speed || "40", valueRules.percentage);
  const swipeMs = (100 - speed) * 10 + 1;
  const deadline = performance.now() + timeoutMs;

  /** A list coasts after a swipe, so a sighting counts once the element has come to rest. */
  const lookUntilStill = async (isCoasting: boolean): Promise<[Screen, Element | undefined]> => {
    const giveUpAt = performance.now() + (step.settleTimeoutMs ?? run.timings.settleMs);
    for (let before: Rect | undefined; ;) {
      const screen = await run.observer.readLater();
      const [element] = await select(query, screen.elements, run.pacer);
      const isStill = !element || !isCoasting || isDeepStrictEqual(element.node.rect, before);
      if (isStill || performance.now() >= giveUpAt) return [screen, element];
      before = element.node.rect;
    }
  };

  for (let swipes = 0, centeringSwipes = 0; ; swipes++) {
    const [screen, element] = await lookUntilStill(swipes > 0);
    const isLate = performance.now() >= deadline;
    if (element && isInView(element, screen, step)) {
      const wantsCentering = step.centerElement && !isNearCenter(element, screen, step.direction);
      if (!wantsCentering || isLate || centeringSwipes++ === maxCenteringSwipes) return;
    }
    // A swipe that starts on an alert could press one of its buttons.
    const alertText = await run.phone.alertText();
    if (isLate) {
      if (!element) throw await missFailure(query, { screen, alertText }, run);
      throw new StepFailure("The element is only partly in view. Lower visibilityPercentage.");
    }
    if (alertText !== undefined && screen.ofType("Sheet").length === 0) {
      await run.pacer.until(Math.min(deadline, performance.now() + swipeMs));
      continue;
    }
    const { bounds } = screen;
    await run.phone.perform(
      swipeFrom(centerOf(bounds), sides[step.direction].finger, bounds, swipeMs),
    );
  }
}

function isInView(element: Element, screen: Screen, step: ScrollUntilVisibleStep): boolean {
  const percentage = shareOnScreen(element.node.rect, screen.bounds) * 100;
  return percentage >= (step.visibilityPercentage ?? 100) && "point" in reach(element, screen);
}

/** Maestro's rule: it has come within a fifth of the screen of the centre, or has passed it. */
function isNearCenter({ node }: Element, { bounds }: Screen, direction: Direction): boolean {
  const { axis, sign } = sides[direction];
  const margin = (axis === "x" ? bounds.width : bounds.height) / 5;
  return (centerOf(node.rect)[axis] - centerOf(bounds)[axis]) * sign < margin;
}
