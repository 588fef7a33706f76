import type { ElementSelector } from "../../../gen/tapfleet/v1/flow_pb.js";
import type { Run } from "../run.js";
import type { Scope } from "../scope.js";
import { StepFailure } from "../step-failure.js";
import { alertAsScreen } from "./alert.js";
import { explainMiss } from "./closest.js";
import { glanceFor, provesAbsence } from "./glance.js";
import { select } from "./matching.js";
import { compileQuery, type Query } from "./query.js";
import type { Element, Screen } from "./screen.js";

export interface Sighting {
  element: Element | undefined;
  screen: Screen;
  /** Set if a miss led to a look for an alert, and there was one. */
  alertText: string | undefined;
}

/** Only a miss costs a call: what is wanted may be in a system alert, outside the tree. */
async function look(query: Query, screen: Screen, run: Run): Promise<Sighting> {
  const [element] = await select(query, screen.elements, run.pacer);
  const alertText = element || !query.text ? undefined : await run.phone.alertText();
  if (alertText === undefined) return { element, screen, alertText };
  const [inAlert] = await selectInAlert(query, alertText, run);
  return { element: inAlert, screen, alertText };
}

export async function selectInAlert(query: Query, text: string, run: Run): Promise<Element[]> {
  if (!query.text) return [];
  const alert = alertAsScreen(text, await run.phone.alertButtons());
  return select(query, alert.elements, run.pacer);
}

/**
 * Looks until the element is there, or is not, and gives the last sighting either way. Only for
 * "exact" is the element sure to be the one that the selector picks, and not just one that matches.
 */
export async function waitFor(
  state: "exact" | "visible" | "notVisible",
  query: Query,
  timeoutMs: number,
  run: Run,
): Promise<Sighting> {
  const deadline = performance.now() + timeoutMs;
  let predicate = state === "exact" ? undefined : glanceFor(query);
  const shared = run.observer.outlook?.sharesReading ? run.observer.previous : undefined;
  if (shared && (shared.isWhole || predicate !== undefined)) {
    const [element] = await select(query, shared.elements, run.pacer);
    if (element) return { element, screen: shared, alertText: undefined };
  }
  /** Glances go on for as long as they tell. A miss that must be explained needs the whole screen. */
  const read = async (): Promise<Screen> => {
    const glance = predicate === undefined ? undefined : await run.observer.glance(predicate);
    if (glance && (await select(query, glance.elements, run.pacer)).length > 0) return glance;
    if (glance && state === "notVisible" && provesAbsence(query, glance)) return glance;
    predicate = undefined;
    return run.observer.read();
  };
  let last: Sighting | undefined;
  await run.pacer.poll(
    () => deadline,
    async () => {
      last = await look(query, await read(), run);
      return (last.element !== undefined) === (state !== "notVisible") ? last : undefined;
    },
  );
  return last as Sighting;
}

/** Waits for an element that a step cannot do without. */
export async function findElement(
  selector: ElementSelector | undefined,
  scope: Scope,
): Promise<Sighting & { element: Element }> {
  const query = await compileQuery(selector, scope);
  const { element, ...sighting } = await waitFor("exact", query, scope.lookupMs, scope.run);
  if (element) return { element, ...sighting };
  throw await missFailure(query, sighting, scope.run);
}

export async function missFailure(
  query: Query,
  { screen, alertText }: Omit<Sighting, "element">,
  run: Run,
): Promise<StepFailure> {
  const alert = alertText === undefined ? "" : ` An alert is open: ${run.cite(alertText)}.`;
  return new StepFailure((await explainMiss(query, screen, run)) + alert);
}
