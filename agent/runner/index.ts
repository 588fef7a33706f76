export type { Artifact, FlowOutcome, RunFlowOptions, RunTimings } from "./options.js";
export { runFlow } from "./run-flow.js";
