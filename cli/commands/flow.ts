import type { Command } from "commander";
import { collect } from "../options.js";
import { checkFlows, type CheckFlowsOptions } from "./flow-check.js";

export function define(flow: Command): void {
  flow
    .command("check")
    .description("give the verdict that a submit would get, with no server")
    .argument("<paths...>", "flow files and folders")
    .option("--skip <name>", "a step that a phone cannot do, and that may be skipped", collect, [])
    .option("--json", "print the verdict as JSON")
    .action((paths: string[], options: CheckFlowsOptions) => checkFlows(paths, options));
}
