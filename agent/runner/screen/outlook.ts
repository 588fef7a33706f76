import { isDeepStrictEqual } from "node:util";
import type { ElementSelector, Step } from "../../../gen/tapfleet/v1/flow_pb.js";

/** Keeps the predicate of a glance short. */
const maxStepsAhead = 8;

/** What a step's neighbours mean for its reading of the screen. */
export interface Outlook {
  /**
   * What the next assertions and the tap after them look for. A glance takes these in too, which
   * settles an assertion, and is the first proof that the tap's element is still.
   */
  ahead: ElementSelector[];
  /** This step and the one before it only assert that something is visible, so one reading may do. */
  sharesReading: boolean;
}

export function outlookOf(steps: readonly Step[], index: number): Outlook {
  const ahead: ElementSelector[] = [];
  const [before, own] = [assertedVisibleBy(steps[index - 1]), assertedVisibleBy(steps[index])];
  // To assert the same thing again is to ask for another look.
  const sharesReading = Boolean(before && own && !isDeepStrictEqual(before, own));
  // After a tap, nothing that was seen before it counts.
  if (steps[index]?.command.case === "tap") return { ahead, sharesReading };
  for (const step of steps.slice(index + 1, index + 1 + maxStepsAhead)) {
    const asserted = assertedVisibleBy(step);
    const wanted = step.command.case === "tap" ? step.command.value.element : asserted;
    if (wanted) ahead.push(wanted);
    if (!asserted) break;
  }
  return { ahead, sharesReading };
}

function assertedVisibleBy(step: Step | undefined): ElementSelector | undefined {
  const condition = step?.command.case === "assert" ? step.command.value.condition : undefined;
  return condition?.script === undefined && !condition?.notVisible ? condition?.visible : undefined;
}
