import { durationFromMs } from "@bufbuild/protobuf/wkt";
import { expect, test } from "vitest";
import { RenewalVerdict, ResultVerdict } from "../../gen/tapfleet/v1/host_service_pb.js";
import { TaskState } from "../../gen/tapfleet/v1/task_pb.js";
import { startControlPlane } from "../support/control-plane.js";
import { onChosenDatabase } from "../support/databases.js";
import { countOnce, stateOf, submit, taskOf } from "../support/flows.js";
import { ScriptedHost } from "../support/scripted-host.js";

const { SUCCEEDED, FAILED, ERRORED, CANCELLED } = TaskState;

onChosenDatabase((dialect) => {
  const start = async () => {
    const plane = await startControlPlane(dialect);
    return { plane, admin: plane.admin, host: await ScriptedHost.join(plane) };
  };

  test("every entry of a report gets its own answer, and an end never changes", async () => {
    const { admin, host } = await start();
    const taskId = await submit(admin);
    const { attemptId } = await host.claim();

    const { answers } = await host.client.host.reportResults({
      processNumber: host.processNumber,
      results: [
        { attemptId: "no\0such", state: SUCCEEDED },
        { attemptId, state: TaskState.LOST },
        {
          attemptId,
          state: FAILED,
          message: "no \0 button",
          steps: [{ text: "tapOn: Pay", durationMs: 12 }],
        },
        { attemptId, state: SUCCEEDED },
      ],
    });

    const { REFUSED, ACCEPTED, DUPLICATE } = ResultVerdict;
    expect(answers.map(({ verdict }) => verdict)).toEqual([REFUSED, REFUSED, ACCEPTED, DUPLICATE]);
    expect(await host.report(attemptId)).toBe(DUPLICATE);
    await admin.tasks.cancelTask({ taskId });
    expect(await taskOf(admin, taskId)).toMatchObject({
      state: "failed",
      attempts: [{ state: "failed", steps: [{ text: "tapOn: Pay", durationMs: 12 }] }],
    });
    expect((await admin.fleet.listLeases({})).leases).toEqual([]);
  });

  test("by default a task runs once; retries cover failed and errored, and a late pass is flaky", async () => {
    const { admin, host } = await start();
    const once = await submit(admin);
    await host.work(ERRORED);
    expect(await stateOf(admin, once)).toBe("errored");

    const flaky = await submit(admin, { retries: 2 });
    for (const state of [FAILED, ERRORED, SUCCEEDED]) await host.work(state);
    expect(await taskOf(admin, flaky)).toMatchObject({
      state: "succeeded",
      flaky: true,
      attemptCount: 3,
      message: "",
    });

    const broken = await submit(admin, { retries: 1 });
    for (const state of [FAILED, FAILED]) await host.work(state);
    expect(await stateOf(admin, broken)).toBe("failed");
    expect(await host.tryClaim()).toBeUndefined();
  });

  test("a retry that finds no device in time ends as its last attempt did", async () => {
    const { plane, admin, host } = await start();
    const taskId = await submit(admin, { retries: 1, queueTimeout: durationFromMs(20_000) });
    await host.report((await host.claim()).attemptId, FAILED, { message: "no Pay button" });

    plane.jump(21_000);

    await expect
      .poll(() => taskOf(admin, taskId))
      .toMatchObject({ state: "failed", message: expect.stringMatching(/^no Pay button/) });
  });

  test("an attempt that never touched the phone goes back for free, three times", async () => {
    const { admin, host } = await start();
    const taskId = await submit(admin);
    const states = [];
    for (let tries = 0; tries < 4; tries++) {
      await host.report((await host.claim()).attemptId, ERRORED, { untouched: true });
      states.push(await stateOf(admin, taskId));
    }
    expect(states).toEqual(["queued", "queued", "queued", "errored"]);

    const assertion = await submit(admin);
    await host.report((await host.claim()).attemptId, FAILED, { untouched: true });
    expect(await stateOf(admin, assertion)).toBe("failed");
  });

  test("cancel ends a queued task at once, and a running one on its agent's word", async () => {
    const { admin, host } = await start();
    const stream = await host.watch();
    const { run } = await admin.tasks.submitRun({ flows: [countOnce, countOnce], retries: 3 });
    const { attemptId, taskId } = await host.claim();

    const { run: cancelled } = await admin.tasks.cancelRun({
      runId: run?.id,
      reason: "wrong build",
    });

    expect(cancelled?.taskCounts).toEqual({ running: 1, cancelled: 1 });
    await expect.poll(() => stream.messages.map((message) => message.case)).toContain("nudge");
    const { renewals } = await host.heartbeat({ attemptIds: [attemptId] });
    expect(renewals).toMatchObject([
      { verdict: RenewalVerdict.CANCEL, reason: "cancelled by admin: wrong build" },
    ]);
    await host.report(attemptId, CANCELLED, { untouched: true });
    expect(await taskOf(admin, taskId)).toMatchObject({
      state: "cancelled",
      message: "cancelled by admin: wrong build",
    });
    expect(await host.tryClaim()).toBeUndefined();
  });

  test("a task that finished before its cancel arrived keeps its real result", async () => {
    const { admin, host } = await start();
    const taskId = await submit(admin);
    const { attemptId } = await host.claim();

    await admin.tasks.cancelTask({ taskId });
    await host.report(attemptId, SUCCEEDED);

    expect(await taskOf(admin, taskId)).toMatchObject({ state: "succeeded", message: "" });
  });

  test("cancels that race claims leave every task cancelled or asked to stop", async () => {
    const { plane, admin, host } = await start();
    for (let round = 0; round < 15; round++) {
      const taskId = await submit(admin);
      const [grant] = await Promise.all([host.tryClaim(), admin.tasks.cancelTask({ taskId })]);
      expect(await taskOf(admin, taskId)).toMatchObject(
        grant ? { state: "running", cancelRequested: true } : { state: "cancelled" },
      );
      if (grant) await host.report(grant.attemptId, CANCELLED);
    }
    expect(await plane.sql("queue")).toEqual([]);
  });

  test("a grant names its run, so that the agent can reset the phone between runs", async () => {
    const { admin, host } = await start();
    const { run } = await admin.tasks.submitRun({ flows: [countOnce] });
    expect((await host.claim()).runId).toBe(run?.id);
  });

  test("secrets reach the host, and are erased however the task ends", async () => {
    const { plane, admin, host } = await start();
    const secrets = { PASSWORD: "hunter2-hunter2" };
    const { taskIds } = await admin.tasks.submitRun({
      flows: [countOnce, countOnce],
      secrets,
      retries: 1,
    });

    await host.work(FAILED);
    const retry = await host.claim();
    expect(retry.secrets).toEqual(secrets);
    await host.report(retry.attemptId);
    await admin.tasks.cancelTask({ taskId: taskIds[1] });

    expect(await plane.sql("run_secrets")).toEqual([]);
  });

  test("a watcher sees waiting, steps and the end, and a repeated report adds no step twice", async () => {
    const { admin, host } = await start();
    const { run } = await admin.tasks.submitRun({ flows: [countOnce] });
    const updates = admin.tasks.watchRun({ runId: run?.id })[Symbol.asyncIterator]();
    const next = async () => (await updates.next()).value?.tasks[0];

    expect(await next()).toMatchObject({ state: TaskState.QUEUED });
    expect(await next()).toMatchObject({
      state: TaskState.QUEUED,
      message: expect.stringMatching(/waiting its turn/),
    });
    const { attemptId, taskId } = await host.claim();
    expect(await next()).toMatchObject({ state: TaskState.RUNNING, device: { name: "phone" } });
    const progress = (offset: number, ...texts: string[]) =>
      host.client.host.reportProgress({
        processNumber: host.processNumber,
        entries: [{ attemptId, offset, steps: texts.map((text) => ({ text })) }],
      });
    for (const [offset, ...texts] of [
      [0, "a"],
      [0, "a", "b"],
      [2, "c"],
    ] as const) {
      await progress(offset, ...texts);
      expect(await next()).toMatchObject({
        stepsDone: offset + texts.length,
        lastStep: texts.at(-1),
      });
    }
    expect((await taskOf(admin, taskId)).attempts[0]?.steps.map((step) => step.text)).toEqual([
      "a",
      "b",
      "c",
    ]);
    await host.report(attemptId);
    expect(await next()).toMatchObject({ state: SUCCEEDED });
    expect((await updates.next()).done).toBe(true);
  });
});
