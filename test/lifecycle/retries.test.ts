import { expect, test } from "vitest";
import { TaskState } from "../../gen/tapfleet/v1/task_pb.js";
import { startControlPlane } from "../support/control-plane.js";
import { onChosenDatabase } from "../support/databases.js";
import { stateOf, submit, type Submission, taskOf } from "../support/flows.js";
import { ScriptedHost } from "../support/scripted-host.js";

onChosenDatabase((dialect) => {
  /** The first of two hosts runs a task that may be retried when lost. */
  async function start(request: Submission = {}) {
    const plane = await startControlPlane(dialect);
    const first = await ScriptedHost.join(plane, { name: "first" });
    const second = await ScriptedHost.join(plane, { name: "second" });
    const taskId = await submit(plane.admin, { retries: 1, retryLost: true, ...request });
    const { attemptId } = await first.claim();
    return { plane, admin: plane.admin, first, second, taskId, attemptId };
  }

  test("a retry waits until the suspended host says that it has stopped", async () => {
    const { admin, first, second, taskId, attemptId } = await start();

    await admin.fleet.suspendHost({ host: first.id });

    expect(await second.tryClaim()).toBeUndefined();
    expect(await taskOf(admin, taskId)).toMatchObject({
      state: "queued",
      message: "waiting for its lost attempt to stop",
    });
    await first.report(attemptId, TaskState.CANCELLED);
    expect(await second.work()).toBe(taskId);
  });

  test("a retry is dropped if the suspended host says that it had finished", async () => {
    const { plane, admin, first, second, taskId, attemptId } = await start();
    await admin.fleet.suspendHost({ host: first.id });

    await first.report(attemptId, TaskState.SUCCEEDED);

    await plane.pass(plane.settings.leaseMs);
    await second.heartbeat();
    expect(await second.tryClaim()).toBeUndefined();
    expect(await admin.tasks.getTask({ taskId })).toMatchObject({
      task: { state: TaskState.SUCCEEDED, flaky: false },
      attempts: [{ state: TaskState.SUCCEEDED, stale: false }],
    });
  });

  test("an unpaired host cannot say so, and the retry waits out its lease", async () => {
    const { plane, admin, first, second, taskId } = await start();

    await admin.fleet.unpairHost({ host: first.id });

    await plane.pass(plane.settings.holdMs);
    await second.heartbeat();
    expect(await second.tryClaim()).toBeUndefined();
    await plane.pass(plane.settings.leaseMs - plane.settings.holdMs);
    expect(await second.work()).toBe(taskId);
  });

  test("a retry that names the unpaired host is cancelled, and stays so", async () => {
    const { plane, admin, first, taskId } = await start({ selector: { host: "first" } });

    const { transition } = await admin.fleet.unpairHost({ host: first.id });

    expect(transition?.cancelledTaskIds).toEqual([taskId]);
    await plane.pass(plane.settings.leaseMs);
    expect(await stateOf(admin, taskId)).toBe("cancelled");
    expect(await plane.sql("queue")).toEqual([]);
  });
});
