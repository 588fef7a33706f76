import type { ElementSelector } from "../../../gen/tapfleet/v1/flow_pb.js";
import type { Run } from "../run.js";
import type { Scope } from "../scope.js";
import { StepFailure } from "../step-failure.js";
import { alertAsScreen } from "./alert.js";
import { explainMiss } from "./closest.js";
import { select } from "./matching.js";
import { compileQuery, type Query } from "./query.js";
import type { Element, Screen } from "./screen.js";

export interface Sighting {
  element: Element | undefined;
  screen: Screen;
  /** Set if a miss led to a look for an alert, and there was one. */
  alertText: string | undefined;
}

/** One read. Only a miss costs more: what is wanted may be in a system alert, outside the tree. */
async function look(query: Query, run: Run): Promise<Sighting> {
  const screen = await run.observer.read();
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

/** Looks until the element is there, or is not, and gives the last sighting either way. */
export async function waitFor(
  state: "visible" | "notVisible",
  query: Query,
  timeoutMs: number,
  run: Run,
): Promise<Sighting> {
  const deadline = performance.now() + timeoutMs;
  let last: Sighting | undefined;
  await run.pacer.poll(
    () => deadline,
    async () => {
      last = await look(query, run);
      return (last.element !== undefined) === (state === "visible") ? last : undefined;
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
  const { element, ...sighting } = await waitFor("visible", query, scope.lookupMs, scope.run);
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
