import { existsSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { shellWord } from "../../core/shell-word.js";
import { programName } from "../runs/suggestion.js";
import type { DemoFleet } from "./fleet.js";

/** This module runs from `dist/cli/demo`. */
const packageRoot = fileURLToPath(new URL("../../..", import.meta.url));

export const examplesFolder = join(packageRoot, "examples");

/** In a clone the command is not on the PATH, and `npx` finds it only from inside the folder. */
const isClone = existsSync(join(packageRoot, "tsconfig.json"));

export const demoProgram = isClone ? "npx tapfleet" : programName();

/** The indented lines can be pasted into another shell as they are, so they hold no comments. */
export function nextSteps({ client, tokenPath }: DemoFleet): string[] {
  const example = (name: string): string =>
    shellWord(join(isClone ? "examples" : examplesFolder, name));
  const commands = [
    `cd ${shellWord(isClone ? packageRoot : process.cwd())}`,
    `export TAPFLEET_URL=${client.url}`,
    `export TAPFLEET_TOKEN="$(cat ${shellWord(tokenPath)})"`,
    `${demoProgram} device list`,
    `${demoProgram} run ${example("counter.yaml")} -e TAPS=5 --select 'ios>=17'`,
    `${demoProgram} run ${example("")} --html ${shellWord(join(tokenPath, "../../report.html"))}`,
    `${demoProgram} runs list`,
  ];
  return [
    "",
    "The server, the agent and the phones are still up. Try these in another shell:",
    "",
    ...commands.map((command) => `  ${command}`),
  ];
}
