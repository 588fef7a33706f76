import { TapfleetError } from "../../../core/error.js";
import { blockOf, stepsOf } from "../../../core/flow/structure.js";
import type { Flow, Step, StepCondition } from "../../../gen/tapfleet/v1/flow_pb.js";
import { createNode, type Element, type Role, Screen, type Alert } from "../../device/index.js";
import type { Run } from "../run.js";
import { StepFailure } from "../step-failure.js";
import { select } from "./matching.js";
import { Pattern } from "./pattern.js";
import type { Query } from "./query.js";

const rowFrame = { x: 0, width: 270, height: 44 };

/** A pattern that matches this matches anything, and so names nothing. */
const nonsense = "\u2603 \u2603";

/** Lays out the alert's texts and buttons as a screen, so that selectors work on it as on any other. */
export async function selectInAlert(query: Query, alert: Alert, run: Run): Promise<Element[]> {
  if (!query.text) return [];
  const rows: [Role, string][] = [
    ...textsOfAlert(alert).map((text): [Role, string] => ["content", text]),
    ...alert.buttons.map((label): [Role, string] => ["button", label]),
  ];
  const children = rows.map(([role, label], row) =>
    createNode({ role, label, rect: { ...rowFrame, y: row * rowFrame.height } }),
  );
  const rect = { ...rowFrame, y: 0, height: rows.length * rowFrame.height };
  const screen = new Screen(createNode({ role: "dialog", rect, children }));
  return select(query, screen.elements, run.pacer);
}

/** Whether some step of the flow looks for the alert's text or for one of its buttons. */
function isNamedByFlow(alert: Alert, flow: Flow): boolean {
  const texts = [...textsOfAlert(alert), ...alert.buttons];
  const written = [flow, ...flow.subflows].flatMap(stepsOf).flatMap(textsSoughtBy);
  return [...new Set(written)].some((source) => {
    try {
      const pattern = new Pattern(source);
      return !pattern.matchesText(nonsense) && texts.some((text) => pattern.matchesText(text));
    } catch {
      // Such a pattern fails its own step.
      return false;
    }
  });
}

/** An alert that the flow expects is the flow's to answer. Any other is no fault of the app or the flow. */
export function blockedBy(alert: Alert, problem: string, run: Run): Error {
  const cited = run.cite(alert.text);
  if (isNamedByFlow(alert, run.flow)) {
    return new StepFailure(`${problem} The system's alert ${cited} is open. Answer it first.`);
  }
  const buttons = alert.buttons.map((label) => run.cite(label)).join(", ");
  return new TapfleetError(
    "failed_precondition",
    `The system's alert ${cited} is in the way, and no step of the flow names it. If it is expected, answer it with tapOn. Its buttons are ${buttons}.`,
  );
}

/** For a gesture or keys that aim at no element, and would otherwise go to a system alert unnoticed. */
export async function requireNoSystemAlert(run: Run, { unlessNamed = false } = {}): Promise<void> {
  const alert = run.options.isLive ? undefined : await run.phone.systemAlert();
  if (!alert || (unlessNamed && isNamedByFlow(alert, run.flow))) return;
  throw blockedBy(alert, "The step would not reach the app.", run);
}

/** The title and the message come joined by a line break, and either may hold more. */
function textsOfAlert({ text }: Alert): string[] {
  const lines = text.split("\n");
  return [...new Set([...lines, lines.slice(1).join("\n"), text])].filter(Boolean);
}

function textsSoughtBy(step: Step): string[] {
  const { case: kind, value } = step.command;
  const block = blockOf(step);
  const condition: StepCondition | undefined =
    kind === "assert" ? value.condition : block?.condition;
  const own = kind === "tap" || kind === "copyText" ? value.element : undefined;
  const texts = [own, condition?.visible, condition?.notVisible].flatMap(
    (each) => each?.text ?? [],
  );
  return [...texts, ...(block?.steps.flatMap(textsSoughtBy) ?? [])];
}
