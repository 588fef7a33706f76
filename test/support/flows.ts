import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect } from "vitest";
import type { TapfleetClient } from "../../client/client.js";
import { loadSuite } from "../../client/flows/index.js";
import { enumName } from "../../core/enum-names.js";
import { TaskStateSchema } from "../../gen/tapfleet/v1/task_pb.js";

/** Compiles steps, written as in a flow file, for the simulator's Counter app. */
export async function flowOf(steps: string, name = "count") {
  const folder = mkdtempSync(join(tmpdir(), "tapfleet-flow-"));
  try {
    writeFileSync(
      join(folder, "flow.yaml"),
      `appId: dev.tapfleet.counter\nname: ${name}\n---\n${steps}\n`,
    );
    const [flow] = (await loadSuite([join(folder, "flow.yaml")])).flows;
    return flow ?? expect.unreachable();
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/** Adds one to `phone.state.counter.total`. */
export const countOnce = await flowOf("- launchApp\n- tapOn: Add one");

export type Submission = Parameters<TapfleetClient["tasks"]["submitRun"]>[0];

/** Submits `countOnce` unless told otherwise, and gives the first task's id. */
export async function submit(client: TapfleetClient, request: Submission = {}) {
  const { taskIds } = await client.tasks.submitRun({
    flows: [countOnce],
    ...request,
  } as Submission);
  return taskIds[0] ?? expect.unreachable();
}

export async function taskOf(client: TapfleetClient, taskId: string) {
  const { task = expect.unreachable(), attempts } = await client.tasks.getTask({ taskId });
  return {
    ...task,
    state: enumName(TaskStateSchema, task.state),
    attempts: attempts.map((attempt) => ({
      ...attempt,
      state: enumName(TaskStateSchema, attempt.state),
    })),
  };
}

export async function stateOf(client: TapfleetClient, taskId: string) {
  return (await taskOf(client, taskId)).state;
}

/** Waits for a task to end, and gives it. */
export async function ended(client: TapfleetClient, taskId: string) {
  await expect.poll(() => stateOf(client, taskId)).not.toMatch(/queued|running/);
  return taskOf(client, taskId);
}
