import { expect, test } from "vitest";
import { Role } from "../../gen/tapfleet/v1/access_service_pb.js";
import { TaskState } from "../../gen/tapfleet/v1/task_pb.js";
import { type ControlPlane, startControlPlane } from "../support/control-plane.js";
import { onChosenDatabase } from "../support/databases.js";
import { countOnce, flowOf, stateOf, submit, taskOf } from "../support/flows.js";
import { ScriptedHost } from "../support/scripted-host.js";

async function callerNamed(plane: ControlPlane, name: string) {
  const { token } = await plane.admin.access.createApiKey({
    name,
    access: { role: Role.SITE_OPERATOR, allSites: true },
  });
  return plane.as(token);
}

const flows = (count: number) => Array.from({ length: count }, () => countOnce);

onChosenDatabase((dialect) => {
  test("higher priorities go first, and each keeps its order", async () => {
    const plane = await startControlPlane(dialect);
    const host = await ScriptedHost.join(plane);
    const ids = [];
    for (const priority of [0, -5, 10, 0, 10]) ids.push(await submit(plane.admin, { priority }));

    const order = [];
    for (const _ of ids) order.push(ids.indexOf(await host.work()));

    expect(order).toEqual([2, 4, 0, 3, 1]);
  });

  test("a run's longest flows start first, unless only one phone can take them", async () => {
    const plane = await startControlPlane(dialect);
    const host = await ScriptedHost.join(plane, { name: "one" });
    await ScriptedHost.join(plane, { name: "two" });
    const mixed = await Promise.all([1, 3, 2].map((steps) => flowOf("- scroll\n".repeat(steps))));
    const orderOn = async (selector: object) => {
      const { taskIds } = await plane.admin.tasks.submitRun({ flows: mixed, selector });
      const order = [];
      for (const _ of taskIds) order.push(taskIds.indexOf(await host.work()));
      return order;
    };

    expect(await orderOn({})).toEqual([1, 2, 0]);
    expect(await orderOn({ host: "one" })).toEqual([0, 1, 2]);
  });

  test("equal priorities alternate between callers, across hosts and however many selectors one uses", async () => {
    const plane = await startControlPlane(dialect);
    const hosts = [
      await ScriptedHost.join(plane, { name: "one" }),
      await ScriptedHost.join(plane, { name: "two" }),
    ];
    const [bulk, small] = [await callerNamed(plane, "bulk"), await callerNamed(plane, "small")];
    for (const ios of ["", "18", ">=17"])
      await bulk.tasks.submitRun({ flows: flows(3), selector: { ios } });
    await small.tasks.submitRun({ flows: flows(3) });

    const served = [];
    for (const index of [0, 1, 1, 0, 0, 0, 1, 1]) {
      const taskId = (await hosts[index]?.work()) ?? "";
      served.push((await taskOf(plane.admin, taskId)).caller?.name);
    }

    expect(served).toEqual(["bulk", "small", "bulk", "small", "bulk", "small", "bulk", "bulk"]);
  });

  test("being busy on other phones costs a caller no turn on this one", async () => {
    const plane = await startControlPlane(dialect);
    const host = await ScriptedHost.join(plane, {
      phones: [
        { name: "scarce", ios: "18" },
        { name: "other", ios: "17" },
      ],
    });
    const [scarce, other] = host.deviceIds;
    const [wide, narrow] = [await callerNamed(plane, "wide"), await callerNamed(plane, "narrow")];
    for (const ios of ["17", "18"])
      await wide.tasks.submitRun({ flows: flows(4), selector: { ios } });
    await narrow.tasks.submitRun({ flows: flows(4), selector: { ios: "18" } });

    const served = [];
    for (let turns = 0; turns < 4; turns++) {
      await host.work(TaskState.SUCCEEDED, other);
      served.push(
        (await taskOf(plane.admin, await host.work(TaskState.SUCCEEDED, scarce))).caller?.name,
      );
    }

    expect(served).toEqual(["wide", "narrow", "wide", "narrow"]);
  });

  test("the devices of one claim are shared out between callers too", async () => {
    const plane = await startControlPlane(dialect);
    const host = await ScriptedHost.join(plane, { phones: ["a", "b", "c", "d"] });
    for (const name of ["first", "second"])
      await (await callerNamed(plane, name)).tasks.submitRun({ flows: flows(4) });

    const claims = host.deviceIds.map((deviceId) => ({ deviceId, claimId: `claim-${deviceId}` }));
    await host.client.host.claim({ processNumber: host.processNumber, claims });

    const { leases } = await plane.admin.fleet.listLeases({});
    expect(leases.toReversed().map((lease) => lease.caller?.name)).toEqual([
      "first",
      "second",
      "first",
      "second",
    ]);
  });

  test("work that nothing can run does not hold up work that can", async () => {
    const plane = await startControlPlane(dialect);
    const host = await ScriptedHost.join(plane);
    const stream = await host.watch();
    for (const selector of [{ ios: "99" }, { labels: { no: "such" } }]) {
      await plane.admin.tasks.submitRun({ flows: flows(300), selector, wait: true, priority: 100 });
    }
    await plane.swept();
    expect(stream.offered).toEqual([]);

    const runnable = await submit(plane.admin, { priority: -100 });

    await expect.poll(() => stream.offered).toContain(host.deviceId);
    expect(await host.work()).toBe(runnable);
  });

  test("a sequence runs in order on one device, with nothing between its flows", async () => {
    const plane = await startControlPlane(dialect);
    const host = await ScriptedHost.join(plane, { phones: ["a", "b"] });
    const [a, b] = host.deviceIds;
    const named = ["x", "y", "z"].map((name) => ({ ...countOnce, name }));
    const sequences = [{ flowIndexes: [2, 0, 1], continueOnFailure: true }];
    await plane.admin.tasks.submitRun({ flows: named, sequences });

    const first = await host.claim(b);
    expect(await host.tryClaim(a)).toBeUndefined();
    const urgent = await submit(plane.admin, { priority: 100, selector: { device: b } });
    await host.report(first.attemptId, TaskState.FAILED);
    expect(await host.tryClaim(a)).toBeUndefined();
    const rest = [await host.work(TaskState.SUCCEEDED, b), await host.work(TaskState.SUCCEEDED, b)];

    const names = await Promise.all(
      [first.taskId, ...rest].map(async (id) => (await taskOf(plane.admin, id)).name),
    );
    expect(names).toEqual(["z", "x", "y"]);
    expect(await host.work(TaskState.SUCCEEDED, b)).toBe(urgent);
  });

  test("a sequence stops at a failure, and passes over a flow that was cancelled while it waited", async () => {
    const plane = await startControlPlane(dialect);
    const host = await ScriptedHost.join(plane);
    const { taskIds } = await plane.admin.tasks.submitRun({
      flows: flows(4),
      sequences: [{ flowIndexes: [0, 1, 2, 3] }],
    });

    await plane.admin.tasks.cancelTask({ taskId: taskIds[1] });
    await host.work();
    await host.work(TaskState.FAILED);

    const states = await Promise.all(taskIds.map((id) => stateOf(plane.admin, id)));
    expect(states).toEqual(["succeeded", "cancelled", "failed", "cancelled"]);
    expect((await taskOf(plane.admin, taskIds[3] ?? "")).message).toMatch(
      /^not run: .* ended as failed/,
    );
    expect(await plane.sql("queue")).toEqual([]);
  });
});
