import { rmSync, statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { parseArgs } from "node:util";
import type { Command } from "commander";
import { invalid } from "../../core/error.js";

const reportOptions = ["junit", "html"];

/**
 * Removes the reports of an earlier run before anything else can fail, so that CI never reads them
 * as this run's. The words are read apart from the command, since any of the others may be refused.
 */
export function removeEarlierReports(command: Command): void {
  command.parent?.hook("preSubcommand", (parent, called) => {
    if (called !== command) return;
    const options = Object.fromEntries(
      reportOptions.map((name) => [name, { type: "string", multiple: true } as const]),
    );
    const { values } = parseArgs({ args: parent.args, options, strict: false });
    if ("help" in values || "h" in values) return;
    for (const name of reportOptions) {
      // As with any flag, the last one counts.
      const path = [values[name]].flat().at(-1);
      if (typeof path === "string" && !findReportPathProblem(path)) remove(`--${name}`, path);
    }
  });
}

/** Says why a report must not take this path's place, if that is so. */
export function findReportPathProblem(path: string): string | undefined {
  // As in `--junit flows/*.yaml`, with the report's own name forgotten.
  if (/\.ya?ml$/i.test(path)) return `${path} looks like a flow; name the report`;
  // /dev/stdout is a link, which leads to a regular file when the output goes to one.
  const isSpecial =
    path.endsWith("/") || dirname(resolve(path)) === "/dev" || isFile(path) === false;
  return isSpecial ? `${path} is not a regular file; name one` : undefined;
}

function remove(flag: string, path: string): void {
  try {
    if (isFile(path)) rmSync(path, { force: true });
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    throw invalid(flag, `${path} cannot be replaced (${code}); remove it, or choose another path`);
  }
}

/** Undefined if nothing can be seen there. */
function isFile(path: string): boolean | undefined {
  try {
    return statSync(path).isFile();
  } catch {
    return undefined;
  }
}
