import { expect } from "vitest";
import { writeFolder } from "../flows/flow-files.js";
import { startHost } from "../support/agent.js";
import { briskTiming, startControlPlane } from "../support/control-plane.js";
import { spawnTapfleet } from "../support/processes.js";

export const tapOnce = "- launchApp\n- tapOn: Add one";
export const failAtOnce = "- launchApp\n- assertTrue: ${1 > 2}";

export function flow(steps: string, header = "", appId = "dev.tapfleet.counter") {
  return `appId: ${appId}\n${header}\n---\n${steps}\n`;
}

/** A real server, and the built command pointed at it from a folder with these files. */
export async function startCaller(files: Record<string, string>) {
  const plane = await startControlPlane("sqlite", briskTiming);
  const cwd = await writeFolder(files);
  const spawn = (line: string, env: Record<string, string> = {}) =>
    spawnTapfleet(line.split(" "), {
      cwd,
      env: { TAPFLEET_URL: plane.url, TAPFLEET_TOKEN: plane.adminToken, ...env },
    });
  const run = (line: string, env?: Record<string, string>) => spawn(line, env).exited;
  return { plane, cwd, spawn, run };
}

/** The same, with a real agent and its phones. */
export async function startFleet(files: Record<string, string>, count = 1) {
  const caller = await startCaller(files);
  return { ...caller, ...(await startHost(caller.plane, { count, defaultName: "mini" })) };
}

export function idIn(output: string, kind: "run" | "task") {
  return new RegExp(`${kind}_[0-9a-z]{19}`).exec(output)?.[0] ?? expect.unreachable(output);
}
