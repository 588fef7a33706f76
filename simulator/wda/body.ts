import { WdaError } from "./error.js";

/** WDA validates little. These read a request body as loosely as Objective-C does. */
export type Body = Record<string, unknown>;

/** The key under which WebDriver puts an element's id. */
export const w3cElementKey = "element-6066-11e4-a52e-4f735466cecf";

export function isRecord(value: unknown): value is Body {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Like `doubleValue`: text is parsed, and what is missing is zero. */
export function toNumber(value: unknown): number {
  return Number(value) || 0;
}

/** Like `boolValue`. */
export function toBoolean(value: unknown): boolean {
  return typeof value === "string" ? /^[ty1-9]/i.test(value) : Boolean(value);
}

export function optionalText(value: unknown): string | undefined {
  if (value === undefined || typeof value === "string") return value;
  throw wrongType("length");
}

export function toList(value: unknown, selector = "count"): unknown[] {
  if (value === undefined) return [];
  if (Array.isArray(value)) return value;
  throw wrongType(selector);
}

/** What a value of the wrong type causes: an exception from deep inside the handler. */
function wrongType(selector: string): WdaError {
  return new WdaError(
    "unknown error",
    `-[NSObject ${selector}]: unrecognized selector sent to instance`,
  );
}
