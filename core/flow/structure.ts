import type { Flow, Step, StepCondition, Subflow } from "../../gen/tapfleet/v1/flow_pb.js";

/** What a flow and a subflow have in common. */
export type FlowFile = Flow | Subflow;

/** The steps that a step encloses: its own, or those of the subflow at `file`. */
export interface Block {
  steps: Step[];
  file: string;
  condition: StepCondition | undefined;
}

export function blockOf({ command }: Step): Block | undefined {
  switch (command.case) {
    case "runFlow":
      return { ...command.value, condition: command.value.when };
    case "retry":
      return { ...command.value, condition: undefined };
    case "repeat":
      return { steps: command.value.steps, file: "", condition: command.value.while };
    default:
      return undefined;
  }
}

export function stepsOf(file: FlowFile): Step[] {
  return [...file.onStart, ...file.steps, ...file.onComplete];
}

export function subflowsByPath(flow: Flow): Map<string, Subflow> {
  return new Map(flow.subflows.map((subflow) => [subflow.path, subflow]));
}

export function locationOf(file: FlowFile, step: Step): string {
  return `${file.path || "flow"}:${step.line}`;
}

export function isForAnotherPlatform(condition: StepCondition | undefined): boolean {
  return condition?.platform !== undefined && condition.platform.toLowerCase() !== "ios";
}
