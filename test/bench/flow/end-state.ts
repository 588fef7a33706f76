import { z } from "zod";

/** The part of `phone.state` that a flow must lead to. An object may leave out fields, but a list is whole. */
export const endStateShape = z.record(z.string(), z.json());

export type EndState = z.infer<typeof endStateShape>;

/** Says where the state first differs from what is expected, or gives undefined if it does not. */
export function findMismatch(
  expected: unknown,
  actual: unknown,
  path = "state",
): string | undefined {
  const difference = `${path} is ${JSON.stringify(actual)}, not ${JSON.stringify(expected)}`;
  if (!isObject(expected) || !isObject(actual))
    return expected === (actual ?? null) ? undefined : difference;
  if (Array.isArray(expected) && expected.length !== actual["length"]) return difference;
  return Object.entries(expected)
    .map(([key, value]) => findMismatch(value, actual[key], `${path}.${key}`))
    .find((mismatch) => mismatch !== undefined);
}

function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null;
}
