import type { Point } from "./page-source.js";

/** What one finger does, as W3C pointer actions, which every version of WDA takes. */
export interface Gesture {
  moves: { type: string; duration?: number; x?: number; y?: number; button?: number }[];
}

const tapHoldMs = 50;
const down = { type: "pointerDown", button: 0 };
const up = { type: "pointerUp", button: 0 };

export function tap(point: Point, holdMs: number = tapHoldMs): Gesture {
  const moves = [{ type: "pointerMove", duration: 0, ...point }, down];
  return { moves: [...moves, { type: "pause", duration: holdMs }, up] };
}

/** One request, since the time between two would make them two single taps. */
export function doubleTap(point: Point, gapMs: number): Gesture {
  const { moves } = tap(point);
  return { moves: [...moves, { type: "pause", duration: gapMs }, ...moves.slice(1)] };
}

export function swipe(from: Point, to: Point, durationMs: number): Gesture {
  const start = { type: "pointerMove", duration: 0, ...from };
  return { moves: [start, down, { type: "pointerMove", duration: durationMs, ...to }, up] };
}

export function durationOf({ moves }: Gesture): number {
  return moves.reduce((total, move) => total + (move.duration ?? 0), 0);
}
