import { expect, test } from "vitest";
import { ErrorReason } from "../../gen/tapfleet/v1/error_pb.js";
import { startControlPlane } from "../support/control-plane.js";
import { onChosenDatabase } from "../support/databases.js";
import { stateOf, submit } from "../support/flows.js";
import { ScriptedHost } from "../support/scripted-host.js";

/** With no poll, anything that arrives came by a hint. */
const noPoll = { CLOUD_POLL: "1h" };

onChosenDatabase((dialect) => {
  test("an offer is repeated until it is claimed, and changes no task", async () => {
    const plane = await startControlPlane(dialect, { CLOUD_KEEPALIVE: "50ms" });
    const host = await ScriptedHost.join(plane);
    const stream = await host.watch();
    await expect.poll(() => stream.messages.map((message) => message.case)).toContain("keepalive");
    expect(stream.messages[0]).toMatchObject({ case: "greeting", value: { streamNumber: 1 } });

    const taskId = await submit(plane.admin);

    await expect.poll(() => stream.offered.length).toBeGreaterThan(2);
    expect(await stateOf(plane.admin, taskId)).toBe("queued");
  });

  test("an offer follows at once on a submit, a freed device and a changed label", async () => {
    const plane = await startControlPlane(dialect, noPoll);
    const host = await ScriptedHost.join(plane);
    const stream = await host.watch();
    const offered = async (action: () => Promise<unknown>) => {
      const before = stream.offered.length;
      await action();
      await expect.poll(() => stream.offered.length).toBeGreaterThan(before);
    };

    await offered(() => submit(plane.admin));
    const { attemptId } = await host.claim();
    await submit(plane.admin);
    await offered(() => host.report(attemptId));
    await host.work();
    await submit(plane.admin, { selector: { labels: { a: "b" } }, wait: true });
    await offered(() => plane.admin.fleet.updateDevice({ device: "phone", setLabels: { a: "b" } }));
  });

  test("work that was offered to a host that never answers reaches another", async () => {
    const plane = await startControlPlane(dialect);
    const streams = [];
    for (const name of ["deaf", "also deaf", "willing"])
      streams.push(await (await ScriptedHost.join(plane, { name })).watch());

    await submit(plane.admin);

    for (const stream of streams) await expect.poll(() => stream.offered.length).toBeGreaterThan(0);
  });

  test("a newer stream ends the older, whose end does not disturb it", async () => {
    const plane = await startControlPlane(dialect, noPoll);
    const host = await ScriptedHost.join(plane);
    const older = await host.watch();
    const newer = await host.watch();

    await expect.poll(() => older.error?.reason).toBe(ErrorReason.STREAM_SUPERSEDED);
    expect((await host.heartbeat()).streamNumber).toBe(2);
    await submit(plane.admin);
    await expect.poll(() => newer.offered).toContain(host.deviceId);

    await host.start();
    await expect.poll(() => newer.error?.reason).toBe(ErrorReason.PROCESS_SUPERSEDED);
  });

  test("a server that stops ends its streams with an error that says to come back", async () => {
    const plane = await startControlPlane(dialect);
    const stream = await (await ScriptedHost.join(plane)).watch();

    await plane.stop();

    await expect.poll(() => stream.error?.code).toBe("unavailable");
  });
});
