import { remember } from "../bounded.js";
import { type Attributes, attributesOf } from "../screen/attributes.js";
import { type Point, distance } from "../screen/geometry.js";
import { type Element, elementAt, lineage } from "../screen/snapshot.js";
import type { Device } from "./device.js";
import { topProcess, treeOf } from "./display.js";

/** One finger, from touching the glass to leaving it. Times count from the start of the gesture. */
export interface Stroke {
  from: Point;
  to: Point;
  downMs: number;
  upMs: number;
}

export type TouchedElement = Pick<Attributes, "type" | "name" | "label" | "value" | "rect">;

export interface Tap extends Point {
  /** A double tap is two entries: a `tap`, then a `doubleTap`. */
  kind: "tap" | "doubleTap" | "longPress";
  /** The app that received it. */
  bundleId: string;
  /** The control that reacted, else the innermost element there. Absent off screen. */
  hit: TouchedElement | undefined;
  /** The innermost element there and everything around it, innermost first. */
  path: TouchedElement[];
}

export interface Swipe {
  from: Point;
  to: Point;
  durationMs: number;
}

// UIKit's thresholds.
const tapSlopPoints = 10;
const longPressMs = 500;
const doubleTapGapMs = 350;

export function tapStroke(at: Point, downMs = 0, holdMs = 50): Stroke {
  return { from: at, to: at, downMs, upMs: downMs + holdMs };
}

/** Plays one gesture on the screen. Nothing checks that it lands on anything. */
export function touch(device: Device, strokes: Stroke[]): void {
  let lastTap: Stroke | undefined;
  for (const stroke of strokes) {
    const kind = classify(stroke, lastTap);
    if (kind === "swipe") swipe(device, stroke);
    else tap(device, stroke.from, kind);
    lastTap = kind === "tap" ? stroke : undefined;
  }
}

function classify(stroke: Stroke, lastTap: Stroke | undefined): Tap["kind"] | "swipe" {
  if (distance(stroke.from, stroke.to) > tapSlopPoints) return "swipe";
  if (stroke.upMs - stroke.downMs >= longPressMs) return "longPress";
  if (!lastTap || distance(lastTap.from, stroke.from) > tapSlopPoints) return "tap";
  const gapMs = stroke.downMs - lastTap.upMs;
  return gapMs >= 0 && gapMs <= doubleTapGapMs ? "doubleTap" : "tap";
}

function tap(device: Device, point: Point, kind: Tap["kind"]): void {
  const process = topProcess(device);
  const path = lineage(elementAt(treeOf(device, process), point));
  const control = path.find(
    ({ view }) => view.input ?? view.onTap ?? view.onDoubleTap ?? view.onLongPress,
  );
  const hit = control ?? path[0];
  remember(device.taps, {
    ...point,
    kind,
    bundleId: process.app.bundleId,
    hit: hit && describe(hit),
    path: path.map(describe),
  });

  if (!control || control.view.enabled === false) return;
  const { input, onTap, onDoubleTap, onLongPress } = control.view;
  if (input) process.focus = input;
  // A plain button fires when the finger lifts, however long or often it was pressed.
  const handlers = { tap: onTap, doubleTap: onDoubleTap, longPress: onLongPress };
  (handlers[kind] ?? onTap)?.();
}

function swipe(device: Device, { from, to, downMs, upMs }: Stroke): void {
  remember(device.swipes, { from, to, durationMs: upMs - downMs });
  const axis = Math.abs(to.x - from.x) > Math.abs(to.y - from.y) ? "x" : "y";
  const path = lineage(elementAt(treeOf(device, topProcess(device)), from));
  const scroller = path.find(({ view }) => view.onDrag?.[axis]);
  scroller?.view.onDrag?.[axis]?.(to[axis] - from[axis]);
}

function describe(element: Element): TouchedElement {
  const { type, name, label, value, rect } = attributesOf(element);
  return { type, name, label, value, rect };
}
