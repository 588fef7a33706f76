import { type Stroke, tapStroke, touch } from "../../device/touch.js";
import { type Point, centerOf, distance, translate } from "../../screen/geometry.js";
import { parseActions } from "../actions/parse.js";
import { optionalText, toNumber } from "../body.js";
import { WdaError } from "../error.js";
import { type Route, type SessionCall, sessionRoute, targetOf } from "../route.js";

/** The way the finger goes. */
export const directions = new Map<string, Point>([
  ["up", { x: 0, y: -1 }],
  ["down", { x: 0, y: 1 }],
  ["left", { x: -1, y: 0 }],
  ["right", { x: 1, y: 0 }],
]);

const swipeLengthPoints = 200;
const defaultPointsPerSecond = 500;

export const gestureRoutes: Route[] = [
  sessionRoute("POST /actions", "gesture", performActions),
  ...gesture("tap", (call) => [tapStroke(pointOf(call))]),
  ...gesture("doubleTap", (call) => {
    const point = pointOf(call);
    return [tapStroke(point), tapStroke(point, 150)];
  }),
  ...gesture("touchAndHold", (call) => [tapStroke(pointOf(call), 0, toMs(call.body.duration))]),
  ...gesture("swipe", swipe),
  ...gesture("dragfromtoforduration", (call) => drag(call, toMs(call.body.duration))),
  sessionRoute("POST /wda/pressAndDragWithVelocity", "gesture", (call) => {
    const { pressDuration, holdDuration, velocity } = call.body;
    return play(call, drag(call, toMs(pressDuration) + toMs(holdDuration), toNumber(velocity)));
  }),
];

/** A gesture that exists both for the whole app and for one element. */
function gesture(name: string, strokesOf: (call: SessionCall) => Stroke[]): Route[] {
  return [`POST /wda/${name}`, `POST /wda/element/:uuid/${name}`].map((endpoint) =>
    sessionRoute(endpoint, "gesture", async (call) => {
      await call.runner.settle("waitForIdleTimeout");
      await play(call, strokesOf(call));
    }),
  );
}

export async function play({ runner, device }: SessionCall, strokes: Stroke[]): Promise<void> {
  touch(device, strokes);
  await runner.spend(strokes.at(-1)?.upMs ?? 0);
}

async function performActions({ runner, device, session, body }: SessionCall): Promise<void> {
  // The gesture is aimed at the active app, so a crashed one is reported first.
  runner.activeApp(session);
  const { strokes, text, durationMs } = parseActions(body.actions, {
    frameOf: (id) => runner.locate(session, id).element.view.rect,
    allowsLeadingPause: runner.isCurrentVersion,
  });
  touch(device, strokes);
  if (text) await runner.type(text);
  await runner.spend(durationMs);
  await runner.settle("animationCoolOffTimeout");
}

/** Offsets count from the target's top left corner. With none, its center is meant. */
function pointOf(call: SessionCall): Point {
  const { x, y } = call.body;
  if ((x === undefined) !== (y === undefined)) {
    throw new WdaError("invalid argument", "Both x and y coordinates must be provided");
  }
  const { rect } = targetOf(call).element.view;
  return x === undefined ? centerOf(rect) : translate(rect, { x: toNumber(x), y: toNumber(y) });
}

function swipe(call: SessionCall): Stroke[] {
  const name = optionalText(call.body.direction);
  if (name === undefined) throw new WdaError("invalid argument", "Missing 'direction' parameter");
  const direction = directions.get(name.toLowerCase());
  if (!direction) {
    throw new WdaError(
      "invalid argument",
      `Unsupported swipe direction '${name}'. Only the following directions are supported: (up, down, left, right)`,
    );
  }
  const travel = { x: direction.x * swipeLengthPoints, y: direction.y * swipeLengthPoints };
  const from = pointOf(call);
  return [dragStroke(from, translate(from, travel), 0, toNumber(call.body.velocity))];
}

function drag(call: SessionCall, holdMs: number, pointsPerSecond?: number): Stroke[] {
  const { fromX, fromY, toX, toY } = call.body;
  const { rect } = targetOf(call).element.view;
  const from = translate(rect, { x: toNumber(fromX), y: toNumber(fromY) });
  const to = translate(rect, { x: toNumber(toX), y: toNumber(toY) });
  return [dragStroke(from, to, holdMs, pointsPerSecond)];
}

export function dragStroke(from: Point, to: Point, holdMs = 0, pointsPerSecond = 0): Stroke {
  const travelMs = (distance(from, to) * 1000) / (pointsPerSecond || defaultPointsPerSecond);
  return { from, to, downMs: 0, upMs: holdMs + travelMs };
}

function toMs(seconds: unknown): number {
  return toNumber(seconds) * 1000;
}
