import type { Command } from "commander";
import { addFlowOptions } from "../runs/flow-flags.js";
import { checkFlows, type CheckFlowsOptions } from "./flow-check.js";

export function define(flow: Command): void {
  const check = flow
    .command("check")
    .description("give the verdict that a submit would get, with no server");
  addFlowOptions(check)
    .option("--json", "print the verdict as JSON")
    .action((paths: string[], options: Partial<CheckFlowsOptions>) =>
      checkFlows(paths, { skip: [], ...options }),
    );
}
