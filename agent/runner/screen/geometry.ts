import type { Coordinate, WrittenPoint } from "../../../core/flow/values.js";
import type { Point, Rect } from "../../driver/index.js";

export function areaOf({ width, height }: Rect): number {
  return width > 0 && height > 0 ? width * height : 0;
}

export function centerOf({ x, y, width, height }: Rect): Point {
  return { x: Math.floor(x + width / 2), y: Math.floor(y + height / 2) };
}

export function contains(rect: Rect, { x, y }: Point): boolean {
  return x >= rect.x && x < rect.x + rect.width && y >= rect.y && y < rect.y + rect.height;
}

export function intersect(one: Rect, other: Rect): Rect {
  const x = Math.max(one.x, other.x);
  const y = Math.max(one.y, other.y);
  return {
    x,
    y,
    width: Math.max(0, Math.min(one.x + one.width, other.x + other.width) - x),
    height: Math.max(0, Math.min(one.y + one.height, other.y + other.height) - y),
  };
}

/** The largest rectangle of `rect` that `cover` leaves free. */
export function subtract(rect: Rect, cover: Rect): Rect {
  const hidden = intersect(rect, cover);
  if (areaOf(hidden) === 0) return rect;
  const right = hidden.x + hidden.width;
  const bottom = hidden.y + hidden.height;
  const sides = [
    { ...rect, height: hidden.y - rect.y },
    { ...rect, y: bottom, height: rect.y + rect.height - bottom },
    { ...rect, width: hidden.x - rect.x },
    { ...rect, x: right, width: rect.x + rect.width - right },
  ];
  return sides.reduce((largest, side) => (areaOf(side) > areaOf(largest) ? side : largest));
}

/** The share of a rect that is on screen. One that is larger counts as whole if it fills it. */
export function shareOnScreen(rect: Rect, screen: Rect): number {
  const most = Math.min(rect.width, screen.width) * Math.min(rect.height, screen.height);
  return areaOf(rect) === 0 ? 0 : areaOf(intersect(rect, screen)) / most;
}

/** A written point, measured from the top left of `rect`. 100% is its last point, not past it. */
export function placePoint(point: WrittenPoint, rect: Rect): Point {
  const offset = ({ amount, unit }: Coordinate, length: number): number =>
    unit === "points" ? amount : Math.min(Math.floor((length * amount) / 100), length - 1);
  return { x: rect.x + offset(point.x, rect.width), y: rect.y + offset(point.y, rect.height) };
}

export function percent(x: number, y: number): WrittenPoint {
  return { x: { amount: x, unit: "percent" }, y: { amount: y, unit: "percent" } };
}
