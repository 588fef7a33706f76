import { durationFromMs } from "@bufbuild/protobuf/wkt";
import { expect, test } from "vitest";
import { ErrorReason } from "../../gen/tapfleet/v1/error_pb.js";
import { Driver, Health } from "../../gen/tapfleet/v1/fleet_pb.js";
import { TaskState } from "../../gen/tapfleet/v1/task_pb.js";
import { startControlPlane } from "../support/control-plane.js";
import { onChosenDatabase } from "../support/databases.js";
import { countOnce, stateOf, type Submission, submit, taskOf } from "../support/flows.js";
import { ScriptedHost } from "../support/scripted-host.js";

onChosenDatabase((dialect) => {
  test("a submit that is repeated under its key makes one run", async () => {
    const plane = await startControlPlane(dialect);
    await ScriptedHost.join(plane);
    const request = { flows: [countOnce], idempotencyKey: "build-7" };

    const replies = await Promise.all(
      Array.from({ length: 10 }, () => plane.admin.tasks.submitRun(request)),
    );

    expect(new Set(replies.map(({ taskIds }) => taskIds.join())).size).toBe(1);
    expect((await plane.admin.tasks.listTasks({})).tasks).toHaveLength(1);
    await expect(plane.admin.tasks.submitRun({ ...request, priority: 1 })).rejects.toMatchObject({
      code: "already_exists",
    });
  });

  test("each kind of selector reaches exactly the devices that match it", async () => {
    const plane = await startControlPlane(dialect);
    await plane.admin.access.createSite({ name: "berlin" });
    const desk = await ScriptedHost.join(plane, {
      name: "desk",
      phones: [
        { name: "old", model: "iPhone 11", ios: "16.7.2", labels: { team: "pay", sim: "yes" } },
        { name: "new", model: "iPhone 16", ios: "18.2", labels: { team: "pay" } },
      ],
    });
    const rack = await ScriptedHost.join(plane, {
      name: "rack",
      site: "berlin",
      phones: [{ name: "mid", model: "iPhone 14", ios: "17.10", labels: { team: "payments" } }],
    });
    const devices = {
      old: [desk, desk.deviceIds[0]],
      new: [desk, desk.deviceIds[1]],
      mid: [rack, rack.deviceId],
    } as const;
    const cases: [Submission["selector"], string[]][] = [
      [{}, ["old", "new", "mid"]],
      [{ device: "new" }, ["new"]],
      [{ device: "rack/mid" }, ["mid"]],
      [{ device: rack.deviceId }, ["mid"]],
      [{ host: "desk" }, ["old", "new"]],
      [{ site: "berlin" }, ["mid"]],
      [{ model: "IPHONE 11" }, ["old"]],
      [{ ios: "17" }, ["mid"]],
      [{ ios: ">17.9 <18" }, ["mid"]],
      [{ ios: ">=17, <19" }, ["new", "mid"]],
      [{ ios: "16 || 18" }, ["old", "new"]],
      [{ labels: { team: "pay" } }, ["old", "new"]],
      [{ labels: { team: "pay", sim: "yes" } }, ["old"]],
      [{ host: "desk", ios: ">=17" }, ["new"]],
    ];

    for (const [selector, expected] of cases) {
      const { run } = await plane.admin.tasks.submitRun({
        flows: [countOnce, countOnce, countOnce],
        selector,
      });
      const reached = [];
      for (const [name, [host, deviceId]] of Object.entries(devices)) {
        const grant = await host.tryClaim(deviceId);
        if (!grant) continue;
        reached.push(name);
        await host.report(grant.attemptId);
      }
      expect({ selector, reached }).toEqual({ selector, reached: expected });
      await plane.admin.tasks.cancelRun({ runId: run?.id });
    }
  });

  test("a selector that matches nothing fails at submit, unless the caller asks to wait", async () => {
    const plane = await startControlPlane(dialect);
    const host = await ScriptedHost.join(plane);
    const selector = { labels: { carrier: "roaming" } };

    await expect(submit(plane.admin, { selector })).rejects.toMatchObject({
      reason: ErrorReason.NO_MATCHING_DEVICE,
      message: expect.stringMatching(/matches carrier=roaming.*--wait/),
    });
    expect((await plane.admin.tasks.listRuns({})).runs).toEqual([]);

    const byLabel = await submit(plane.admin, { selector, wait: true });
    const byName = await submit(plane.admin, { selector: { device: "later" }, wait: true });
    expect(await host.tryClaim()).toBeUndefined();
    await plane.admin.fleet.updateDevice({ device: "phone", setLabels: { carrier: "roaming" } });
    expect(await host.work()).toBe(byLabel);
    const later = await host.addPhone({ name: "later" });
    await host.heartbeat();
    expect(await host.work(TaskState.SUCCEEDED, later)).toBe(byName);
  });

  test("names and labels that were changed on the server outlast what the agent reports", async () => {
    const plane = await startControlPlane(dialect);
    const host = await ScriptedHost.join(plane, {
      phones: [{ name: "phone", labels: { a: "1", b: "2" } }],
    });

    await plane.admin.fleet.updateDevice({
      device: "phone",
      name: "left",
      setLabels: { a: "9" },
      removeLabels: ["b"],
    });
    await host.addPhone({ name: "phone", labels: { a: "1", b: "2", c: "3" } });

    const { device } = await plane.admin.fleet.getDevice({ device: "left" });
    expect(device).toMatchObject({ id: host.deviceId, localName: "phone" });
    expect(device?.labels).toEqual({ a: "9", c: "3" });
  });

  test("a waiting task says why it waits", async () => {
    const plane = await startControlPlane(dialect);
    const host = await ScriptedHost.join(plane);
    const unmatched = await submit(plane.admin, { selector: { ios: "99" }, wait: true });
    await submit(plane.admin);
    const { attemptId } = await host.claim();
    const waiting = await submit(plane.admin);
    const why = async (taskId = waiting) => (await taskOf(plane.admin, taskId)).message;

    expect(await why(unmatched)).toBe("no enrolled device matches");
    expect(await why()).toMatch(/busy/);
    await host.report(attemptId);
    await host.heartbeat({
      devices: [
        {
          deviceId: host.deviceId,
          driver: Driver.WDA,
          health: Health.ERROR,
          healthReason: "wedged",
        },
      ],
    });
    expect(await why()).toMatch(/1 unhealthy \(phone: wedged\)/);
    plane.jump(plane.settings.offlineAfterMs);
    expect(await why()).toMatch(/1 offline/);
    await plane.admin.fleet.suspendHost({ host: host.id });
    expect(await why()).toMatch(/1 suspended/);
  });

  test("a task that is not taken by its queue deadline expires, and can no longer be claimed", async () => {
    const plane = await startControlPlane(dialect, { CLOUD_POLL: "1h" });
    const host = await ScriptedHost.join(plane);
    const overdue = await submit(plane.admin, { queueTimeout: durationFromMs(5000) });
    const patient = await submit(plane.admin);
    const unclaimed = await submit(plane.admin, {
      queueTimeout: durationFromMs(5000),
      selector: { ios: "99" },
      wait: true,
    });

    plane.jump(6000);
    expect(await host.work()).toBe(patient);
    expect(await taskOf(plane.admin, overdue)).toMatchObject({
      state: "expired",
      message: "no device took it within 5s",
    });
    await plane.restart({ CLOUD_POLL: "25ms" });
    await expect.poll(() => stateOf(plane.admin, unclaimed)).toBe("expired");
  });

  test("all_devices makes one task for each match, and reports an offline one as not run", async () => {
    const plane = await startControlPlane(dialect);
    const host = await ScriptedHost.join(plane, { phones: ["a", "b", "gone"] });
    const [a = "", b = ""] = host.deviceIds;
    await host.heartbeat({
      devices: [a, b].map((deviceId) => ({ deviceId, driver: Driver.WDA, health: Health.HEALTHY })),
    });

    const { run } = await plane.admin.tasks.submitRun({ flows: [countOnce], allDevices: true });
    await host.work(TaskState.SUCCEEDED, a);
    expect(await host.tryClaim(a)).toBeUndefined();
    await host.work(TaskState.FAILED, b);

    const { tasks } = await plane.admin.tasks.listTasks({ runId: run?.id });
    expect(tasks.toReversed()).toMatchObject([
      { device: { name: "a" }, state: TaskState.SUCCEEDED },
      { device: { name: "b" }, state: TaskState.FAILED },
      {
        device: { name: "gone" },
        state: TaskState.EXPIRED,
        message: "not run: the device is offline",
      },
    ]);
  });

  test("a bad request names its field and stores nothing", async () => {
    const plane = await startControlPlane(dialect);
    await ScriptedHost.join(plane);
    const cases: [Submission, string][] = [
      [{ flows: [] }, "flows"],
      [{ priority: 101 }, "priority"],
      [{ retries: 11 }, "retries"],
      [{ retryLost: true }, "retry_lost"],
      [{ runTimeout: durationFromMs(-5) }, "run_timeout"],
      [{ selector: { ios: "seventeen" } }, "selector.ios"],
      [{ selector: { model: "a\0b" } }, "selector.model"],
      [{ sequences: [{ flowIndexes: [0, 0] }] }, "sequences"],
      [{ variables: { A: "x".repeat(70_000) } }, "variables"],
      [{ variables: { A: "1" }, secrets: { A: "2" } }, "secrets"],
    ];
    for (const [request, field] of cases) {
      await expect(submit(plane.admin, request)).rejects.toMatchObject({
        code: "invalid_argument",
        field,
      });
    }
    await expect(submit(plane.admin, { name: "x".repeat(17 * 2 ** 20) })).rejects.toMatchObject({
      code: "resource_exhausted",
    });
    expect(await plane.sql("runs")).toEqual([]);
  });
});
