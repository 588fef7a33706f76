import { type Stroke, liftOf, tapStroke } from "../../device/stroke.js";
import { touch } from "../../device/touch.js";
import { type Point, centerOf, distance, translate } from "../../screen/geometry.js";
import { parseActions } from "../actions/parse.js";
import { optionalText, toNumber } from "../body.js";
import { WdaError } from "../error.js";
import { performGesture, sendKeys, settle } from "../input.js";
import { type Route, type SessionCall, processOf, sessionRoute, targetOf } from "../route.js";

/** The way the finger goes. */
export const directions = new Map<string, Point>([
  ["up", { x: 0, y: -1 }],
  ["down", { x: 0, y: 1 }],
  ["left", { x: -1, y: 0 }],
  ["right", { x: 1, y: 0 }],
]);

/** How long a finger rests before and after a drag, and how fast it goes between. */
interface Pace {
  pressMs?: number;
  holdMs?: number;
  pointsPerSecond?: number;
}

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
  ...gesture("dragfromtoforduration", (call) => drag(call, { pressMs: toMs(call.body.duration) })),
  sessionRoute("POST /wda/pressAndDragWithVelocity", "gesture", (call) => {
    const { pressDuration, holdDuration, velocity } = call.body;
    const pace = {
      pressMs: toMs(pressDuration),
      holdMs: toMs(holdDuration),
      pointsPerSecond: toNumber(velocity),
    };
    return performGesture(call, processOf(call), () => drag(call, pace));
  }),
];

/** A gesture that exists both for the whole app and for one element. */
function gesture(name: string, strokesOf: (call: SessionCall) => Stroke[]): Route[] {
  return [`POST /wda/${name}`, `POST /wda/element/:uuid/${name}`].map((endpoint) =>
    sessionRoute(endpoint, "gesture", (call) =>
      performGesture(call, processOf(call), () => strokesOf(call)),
    ),
  );
}

async function performActions(call: SessionCall): Promise<void> {
  const { runner, device, timer, session, body } = call;
  // The gesture is aimed at the active app, so a crashed one is reported first.
  const process = runner.activeApp(session);
  const { strokes, text, durationMs } = parseActions(body.actions, {
    frameOf: (id) => runner.locate(session, id).element.reportedFrame,
    allowsLeadingPause: runner.isCurrentVersion,
  });
  await timer.spend(device.clock.timing.actionsMs);
  await touch(device, strokes, timer);
  if (text) await sendKeys(call, text);
  await timer.spend(
    durationMs - strokes.reduce((ms, stroke) => Math.max(ms, liftOf(stroke).atMs), 0),
  );
  await settle(call, process, "animationCoolOffTimeout");
}

/** Offsets count from the target's top left corner. With none, its center is meant. */
function pointOf(call: SessionCall): Point {
  const { x, y } = call.body;
  if ((x === undefined) !== (y === undefined)) {
    throw new WdaError("invalid argument", "Both x and y coordinates must be provided");
  }
  const rect = targetOf(call).element.reportedFrame;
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
  return [
    dragStroke(from, translate(from, travel), { pointsPerSecond: toNumber(call.body.velocity) }),
  ];
}

function drag(call: SessionCall, pace: Pace): Stroke[] {
  const { fromX, fromY, toX, toY } = call.body;
  const rect = targetOf(call).element.reportedFrame;
  const from = translate(rect, { x: toNumber(fromX), y: toNumber(fromY) });
  const to = translate(rect, { x: toNumber(toX), y: toNumber(toY) });
  return [dragStroke(from, to, pace)];
}

export function dragStroke(from: Point, to: Point, pace: Pace = {}): Stroke {
  const { pressMs = 0, holdMs = 0, pointsPerSecond } = pace;
  const travelMs = (distance(from, to) * 1000) / (pointsPerSecond || defaultPointsPerSecond);
  return [
    { ...from, atMs: 0 },
    { ...from, atMs: pressMs },
    { ...to, atMs: pressMs + travelMs },
    { ...to, atMs: pressMs + travelMs + holdMs },
  ];
}

function toMs(seconds: unknown): number {
  return toNumber(seconds) * 1000;
}
