import { durationFromMs } from "@bufbuild/protobuf/wkt";
import { expect, test } from "vitest";
import { startHost, untilIdle } from "../support/agent.js";
import { briskTiming, startControlPlane } from "../support/control-plane.js";
import { onChosenDatabase } from "../support/databases.js";
import { ended, flowOf, stateOf, submit, taskOf } from "../support/flows.js";

onChosenDatabase((dialect) => {
  test("a flow runs on a phone, and its steps and screenshot come back", async () => {
    const plane = await startControlPlane(dialect, briskTiming);
    const { phone } = await startHost(plane);
    const flow = await flowOf(
      '- launchApp\n- tapOn: Add one\n- assertVisible: "Count: 1"\n- takeScreenshot: done',
    );

    const task = await ended(plane.admin, await submit(plane.admin, { flows: [flow] }));

    expect(task).toMatchObject({ state: "succeeded", device: { name: "phone-1" } });
    expect(task.attempts[0]?.steps).toHaveLength(4);
    expect(phone.state.counter.total).toBe(1);
    const listed = async () =>
      (await plane.admin.artifacts.listArtifacts({ taskId: task.id })).artifacts;
    await expect.poll(listed).toMatchObject([{ name: "done.png", contentType: "image/png" }]);
    const chunks = [];
    for await (const { chunk } of plane.admin.artifacts.downloadArtifact({
      artifactId: (await listed())[0]?.id,
    })) {
      chunks.push(chunk);
    }
    expect(Buffer.concat(chunks).subarray(1, 4).toString()).toBe("PNG");
  });
});

test("a failure leaves the screen and the tree, and names the closest texts", async () => {
  const plane = await startControlPlane("sqlite", briskTiming);
  await startHost(plane, { timings: { lookupMs: 100 } });

  const task = await ended(
    plane.admin,
    await submit(plane.admin, { flows: [await flowOf("- launchApp\n- tapOn: Add on")] }),
  );

  expect(task).toMatchObject({ state: "failed", message: expect.stringContaining("Add one") });
  const types = async () =>
    (await taskOf(plane.admin, task.id)).attempts[0]?.artifacts.map(
      (artifact) => artifact.contentType,
    );
  await expect
    .poll(types)
    .toEqual(expect.arrayContaining(["image/png", expect.stringMatching(/xml|json/)]));
});

test("steps show while a task runs, and a cancel stops it before its next tap", async () => {
  const plane = await startControlPlane("sqlite", briskTiming);
  const { phone } = await startHost(plane);
  const flow = await flowOf(
    "- launchApp\n- tapOn: Add one\n- assertVisible: Never\n- tapOn: Add one",
  );
  const taskId = await submit(plane.admin, { flows: [flow] });
  await expect
    .poll(() => taskOf(plane.admin, taskId))
    .toMatchObject({ stepsDone: 2, lastStep: expect.stringContaining("Add one") });

  await plane.admin.tasks.cancelTask({ taskId });

  expect(await ended(plane.admin, taskId)).toMatchObject({
    state: "cancelled",
    message: "cancelled by admin",
  });
  expect(phone.state.counter.total).toBe(1);
  await untilIdle(plane.admin, 1);
});

test("a task stops at its run deadline, and is not tried again for free", async () => {
  const plane = await startControlPlane("sqlite", briskTiming);
  await startHost(plane);

  const flows = [await flowOf("- assertVisible: Never")];
  const task = await ended(
    plane.admin,
    await submit(plane.admin, { flows, runTimeout: durationFromMs(300) }),
  );

  expect(task).toMatchObject({
    state: "errored",
    attemptCount: 1,
    message: expect.stringMatching(/run deadline/),
  });
});

test("draining finishes what runs and takes no more; cancelling stops it", async () => {
  const plane = await startControlPlane("sqlite", briskTiming);
  const { agent, phones } = await startHost(plane, { count: 2 });
  const holds = phones.map((phone) => phone.faults.hold("POST /actions"));
  const finishing = await submit(plane.admin, { selector: { device: "phone-1" } });
  const stopped = await submit(plane.admin, { selector: { device: "phone-2" } });
  await Promise.all(holds.map((hold) => hold.reached));
  const untaken = await submit(plane.admin);

  void agent.drain();
  holds[0]?.release();
  expect((await ended(plane.admin, finishing)).state).toBe("succeeded");
  expect(await stateOf(plane.admin, stopped)).toBe("running");

  expect(await agent.cancel()).toBeUndefined();
  expect(await taskOf(plane.admin, stopped)).toMatchObject({
    state: "cancelled",
    message: "its agent was stopped",
  });
  expect(await taskOf(plane.admin, untaken)).toMatchObject({
    state: "queued",
    attemptCount: 0,
    message: expect.stringMatching(/2 offline/),
  });
});
