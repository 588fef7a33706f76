import { flowLimits } from "./limits.js";

/**
 * How to read one kind of value from a template. The same rule checks a plain value at submit and
 * an expanded one when its step runs.
 */
export interface ValueRule<T> {
  /** Completes "... must be". */
  expected: string;
  parse(text: string): T | undefined;
}

export interface Coordinate {
  amount: number;
  unit: "points" | "percent";
}

export interface WrittenPoint {
  x: Coordinate;
  y: Coordinate;
}

const orientations = ["PORTRAIT", "LANDSCAPE_LEFT", "LANDSCAPE_RIGHT", "UPSIDE_DOWN"] as const;

export type Orientation = (typeof orientations)[number];

function decimal(min: number, max: number): ValueRule<number> {
  return {
    expected: `a number from ${min} to ${max}`,
    parse(text) {
      if (!/^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i.test(text.trim())) return undefined;
      const value = Number(text);
      return value >= min && value <= max ? value : undefined;
    },
  };
}

export function wholeNumber(min: number, max: number): ValueRule<number> {
  return {
    expected: `a whole number from ${min} to ${max}`,
    parse(text) {
      // "5.000" may be five or five thousand, so only the "5.0" that programs print is taken.
      if (!/^[+-]?\d+(_\d+)*(\.0)?$/.test(text.trim())) return undefined;
      return decimal(min, max).parse(text.replaceAll("_", ""));
    },
  };
}

function parseCoordinate(text: string): Coordinate | undefined {
  const written = text.trim();
  const isPercent = written.endsWith("%");
  const amount = isPercent
    ? decimal(0, 100).parse(written.slice(0, -1))
    : decimal(0, 100_000).parse(written);
  return amount === undefined ? undefined : { amount, unit: isPercent ? "percent" : "points" };
}

const point: ValueRule<WrittenPoint> = {
  expected: 'two numbers of points or two percentages up to 100, such as "120,340" or "50%,80%"',
  parse(text) {
    const coordinates = text.split(",", 3).map(parseCoordinate);
    const [x, y] = coordinates;
    return x && y && coordinates.length === 2 ? { x, y } : undefined;
  },
};

const orientation: ValueRule<Orientation> = {
  expected: `one of ${orientations.join(", ")}`,
  parse(text) {
    const written = text.replace(/[\s_-]/g, "").toUpperCase();
    return orientations.find((name) => name.replace("_", "") === written);
  },
};

export const valueRules = {
  point,
  orientation,
  index: wholeNumber(-100_000, 100_000),
  count: wholeNumber(0, 1_000_000_000),
  timeout: wholeNumber(0, flowLimits.timeoutMs),
  percentage: wholeNumber(0, 100),
  threshold: decimal(0, 100),
  latitude: decimal(-90, 90),
  longitude: decimal(-180, 180),
  travelSpeed: decimal(0.01, 1_000_000),
} as const;
