import { valueRules } from "../../../core/flow/values.js";
import type { Point, Rect } from "../../driver/index.js";
import type { Run } from "../run.js";
import type { Scope } from "../scope.js";
import { StepFailure } from "../step-failure.js";
import { contains, placePoint } from "./geometry.js";

/** An app may turn the screen, so the size is asked for again after any change. */
export async function screenBounds({ observer, phone }: Run): Promise<Rect> {
  return observer.previous?.bounds ?? { x: 0, y: 0, ...(await phone.windowSize()) };
}

/** WDA reports success for a touch that is off screen, as one measured in pixels usually is. */
export async function readScreenPoint(
  name: string,
  template: string,
  bounds: Rect,
  scope: Scope,
): Promise<Point> {
  const point = placePoint(await scope.read(name, template, valueRules.point), bounds);
  if (contains(bounds, point)) return point;
  throw new StepFailure(
    `${name} is off the screen, which is ${bounds.width} by ${bounds.height}. Give it in points, not pixels, or in percentages.`,
  );
}
