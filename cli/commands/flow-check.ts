import { listRequiredSkips, loadSuite } from "../../client/flows/index.js";
import { describeSkip, skipFlags, validateSkipNames } from "../../core/flow/skips.js";
import { plainText } from "../../core/plain-text.js";

export interface CheckFlowsOptions {
  skip: string[];
  includeTags?: string[];
  excludeTags?: string[];
  json?: boolean;
}

/** `tapfleet flow check`: the verdict that a submit would get, with no server. */
export async function checkFlows(paths: string[], options: CheckFlowsOptions): Promise<void> {
  validateSkipNames(options.skip);
  const suite = await loadSuite(paths, options);
  const skips = listRequiredSkips(suite).map((skip) => ({
    ...skip,
    given: options.skip.includes(skip.name),
  }));

  if (options.json) {
    const flows = suite.flows.map(({ name, path, tags }) => ({ name, path, tags }));
    const report = { flows, sequences: suite.sequences, skips };
    process.stdout.write(`${JSON.stringify(report, undefined, 2)}\n`);
    return;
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
  process.stdout.write(`${lines.map(plainText).join("\n")}\n`);
}
