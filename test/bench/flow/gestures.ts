import type { Point, Size } from "../../../dist/simulator/screen/geometry.js";
import type { Direction } from "./steps.js";

const move = (to: Point, duration: number) => ({ type: "pointerMove", duration, ...to });

function touch(from: Point, whileDown: object[]) {
  const actions = [
    move(from, 0),
    { type: "pointerDown", button: 0 },
    ...whileDown,
    { type: "pointerUp", button: 0 },
  ];
  return [{ type: "pointer", id: "finger", parameters: { pointerType: "touch" }, actions }];
}

const units = { UP: [0, -1], DOWN: [0, 1], LEFT: [-1, 0], RIGHT: [1, 0] };

function shifted({ x, y }: Point, direction: Direction, points: number): Point {
  const [right, down] = units[direction];
  return { x: Math.round(x + right * points), y: Math.round(y + down * points) };
}

const centerOf = ({ width, height }: Size) => ({ x: width / 2, y: height / 2 });

const isVertical = (direction: Direction) => direction === "UP" || direction === "DOWN";

/** The shares of the screen between which a finger meets the content, and no bar. */
const band = { from: 0.2, to: 0.87 };

export const tap = (at: Point) => touch(at, [{ type: "pause", duration: 50 }]);

/** Lifts at speed, so that a list coasts on. */
export function swipe(screen: Size, direction: Direction) {
  const length = isVertical(direction) ? screen.height : screen.width;
  return touch(centerOf(screen), [move(shifted(centerOf(screen), direction, length * 0.4), 400)]);
}

export function isClearOfBars({ x, y }: Point, { width, height }: Size) {
  return x >= 0 && x <= width && y >= height * band.from && y <= height * band.to;
}

/**
 * Pulls a target to the middle of the screen, or as far as a finger can if it is further or its place
 * is unknown. The slow last point stops the list where the finger leaves it.
 */
export function drag(screen: Size, direction: Direction, target: Point | undefined) {
  const [axis, length] = isVertical(direction)
    ? (["y", screen.height] as const)
    : (["x", screen.width] as const);
  const from = {
    ...centerOf(screen),
    [axis]: Math.round(length * (direction === "UP" || direction === "LEFT" ? band.to : band.from)),
  };
  const wanted = target ? Math.abs(target[axis] - length / 2) : Infinity;
  const points = Math.min(wanted, length * (band.to - band.from));
  return touch(from, [
    move(shifted(from, direction, points - 1), 100),
    move(shifted(from, direction, points), 50),
  ]);
}
