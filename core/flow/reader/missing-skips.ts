import { TapfleetError } from "../../error.js";
import {
  describeSkip,
  excusedBy,
  findRequiredSkips,
  type RequiredSkip,
  skipFlags,
  validateSkipNames,
} from "../skips.js";
import type { Suite } from "./suite.js";

/** Every step of a suite that needs a skip, once however many flows share it. */
export function listRequiredSkips(suite: Suite, hasBuild = false): RequiredSkip[] {
  const excused = excusedBy([], hasBuild);
  const all = suite.flows.flatMap(findRequiredSkips).filter(({ name }) => !excused.includes(name));
  return [...new Map(all.map((skip) => [`${skip.location} ${skip.name}`, skip])).values()];
}

/** Throws one error that lists each step which `skips` does not cover, and the flags to pass. */
export function checkSkips(suite: Suite, skips: readonly string[], hasBuild = false): void {
  validateSkipNames(skips);
  const required = listRequiredSkips(suite, hasBuild);
  const missing = required.filter(({ name }) => !skips.includes(name));
  const [first] = missing;
  if (first === undefined) return;
  const lines = [
    ...missing.map((skip) => `${skip.location}: ${describeSkip(skip)}.`),
    `To run without these, pass ${skipFlags(required)}`,
  ];
  throw new TapfleetError("invalid_argument", lines.join("\n"), { field: first.location });
}
