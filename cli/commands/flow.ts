import type { Command } from "commander";
import { listRequiredSkips, loadSuite, type LoadSuiteOptions } from "../../client/flows/index.js";
import { describeSkip, skipFlags, validateSkipNames } from "../../core/flow/skips.js";
import { print, printPlainJson } from "../output.js";
import { addFlowOptions } from "../runs/flow-flags.js";

interface CheckOptions extends LoadSuiteOptions {
  skip?: string[];
  json?: boolean;
}

export function define(flow: Command): void {
  addFlowOptions(flow.command("check"))
    .description("give the verdict that a submit would get, with no server")
    .option("--json", "print the verdict as JSON")
    .action(checkFlows);
}

export async function checkFlows(paths: string[], options: CheckOptions): Promise<void> {
  const { skip: given = [] } = options;
  validateSkipNames(given);
  const suite = await loadSuite(paths, options);
  const skips = listRequiredSkips(suite).map((skip) => ({
    ...skip,
    given: given.includes(skip.name),
  }));

  if (options.json) {
    const flows = suite.flows.map(({ name, path, tags }) => ({ name, path, tags }));
    return printPlainJson({ flows, sequences: suite.sequences, skips });
  }

  const lines = suite.flows.map((flow) => `ok  ${flow.path}`);
  if (skips.length > 0) lines.push("");
  for (const skip of skips) {
    const build = skip.name === "clearState" ? "--app or " : "";
    const verdict = skip.given ? "It will be skipped" : `It needs ${build}--skip ${skip.name}`;
    lines.push(`${skip.location}: ${describeSkip(skip)}. ${verdict}.`);
  }
  const count = suite.flows.length;
  lines.push("", count === 1 ? "1 flow is valid." : `${count} flows are valid.`);
  if (skips.some((skip) => !skip.given)) {
    lines.push(`To run ${count === 1 ? "it" : "them"}, pass ${skipFlags(skips)}`);
  }
  print(...lines);
}
