import { isFalse } from "../../core/flow/condition.js";
import { isForAnotherPlatform } from "../../core/flow/structure.js";
import type { StepCondition } from "../../gen/tapfleet/v1/flow_pb.js";
import type { Scope } from "./scope.js";
import { missFailure, waitFor } from "./screen/look-up.js";
import { compileQuery } from "./screen/query.js";
import { StepFailure } from "./step-failure.js";

/** Explains a condition that did not hold. Ranking the screen's texts is left until it is wanted. */
type Explanation = () => StepFailure | Promise<StepFailure>;

/** For `when` and `while`. */
export async function holds(condition: StepCondition | undefined, scope: Scope): Promise<boolean> {
  return (await findUnmet(condition, () => scope.run.optionalLookupMs(), scope)) === undefined;
}

export async function requireCondition(
  condition: StepCondition | undefined,
  timeoutMs: number,
  scope: Scope,
): Promise<void> {
  const explain = await findUnmet(condition, () => timeoutMs, scope);
  if (explain) throw await explain();
}

/** The parts that need no phone come first. */
async function findUnmet(
  condition: StepCondition | undefined,
  timeoutMs: () => number,
  scope: Scope,
): Promise<Explanation | undefined> {
  if (condition === undefined) return undefined;
  const { run } = scope;
  if (isForAnotherPlatform(condition)) return () => new StepFailure("The platform is iOS.");
  if (condition.script !== undefined && isFalse(await scope.expand(condition.script))) {
    return () => new StepFailure("The condition is false.");
  }
  if (condition.visible) {
    const query = await compileQuery(condition.visible, scope);
    const sighting = await waitFor("visible", query, timeoutMs(), run);
    if (!sighting.element) return () => missFailure(query, sighting, run);
  }
  if (condition.notVisible) {
    const query = await compileQuery(condition.notVisible, scope);
    const { element } = await waitFor("notVisible", query, timeoutMs(), run);
    if (element) return () => new StepFailure("The element is still on screen.");
  }
  return undefined;
}
