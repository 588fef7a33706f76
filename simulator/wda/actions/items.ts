import { type Body, toNumber } from "../body.js";
import { type WdaError, wrappedError } from "../error.js";

export function durationOf(item: Body): number {
  const durationMs = toNumber(item.duration);
  if (durationMs >= 0) return durationMs;
  throw malformed(`Duration must be a valid positive number for '${show(item)}' action item`);
}

/** A part of the request, for an error message. */
export function show(value: unknown): string {
  return typeof value === "string" ? value : JSON.stringify(value ?? null);
}

export function malformed(text: string): WdaError {
  return wrappedError("unknown error", text);
}
