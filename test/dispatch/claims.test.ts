import { expect, test } from "vitest";
import { ErrorReason } from "../../gen/tapfleet/v1/error_pb.js";
import { Availability, Connectivity, Driver, Health } from "../../gen/tapfleet/v1/fleet_pb.js";
import {
  AgentPhase,
  RenewalVerdict,
  ResultVerdict,
} from "../../gen/tapfleet/v1/host_service_pb.js";
import { startControlPlane } from "../support/control-plane.js";
import { onEachDatabase } from "../support/databases.js";
import { countOnce, stateOf, submit, taskOf } from "../support/flows.js";
import { ScriptedHost } from "../support/scripted-host.js";

onEachDatabase((dialect) => {
  test("a claim id is good for one lease, and each lease has a higher fence", async () => {
    const plane = await startControlPlane(dialect);
    const host = await ScriptedHost.join(plane);
    await plane.admin.tasks.submitRun({ flows: [countOnce, countOnce] });

    const [first, repeated] = await Promise.all([
      host.claim(host.deviceId, "claim-one"),
      host.claim(host.deviceId, "claim-one"),
    ]);
    expect(repeated).toMatchObject({
      attemptId: first.attemptId,
      leaseId: first.leaseId,
      fence: first.fence,
    });
    expect(await host.tryClaim()).toBeUndefined();

    await host.report(first.attemptId);
    expect(await host.tryClaim(host.deviceId, "claim-one")).toBeUndefined();
    expect((await host.claim()).fence).toBeGreaterThan(first.fence);
  });

  test("racing hosts take each task exactly once", async () => {
    const plane = await startControlPlane(dialect);
    const hosts = [];
    for (const name of ["a", "b", "c", "d", "e", "f"])
      hosts.push(await ScriptedHost.join(plane, { name }));
    const { taskIds } = await plane.admin.tasks.submitRun({
      flows: Array.from({ length: 60 }, () => countOnce),
    });

    const taken: string[] = [];
    await Promise.all(
      hosts.map(async (host) => {
        for (let grant; (grant = await host.tryClaim()); await host.report(grant.attemptId))
          taken.push(grant.taskId);
      }),
    );

    expect(taken.toSorted()).toEqual(taskIds);
  });

  test("a host gets nothing for another's device, and can do nothing with another's attempt", async () => {
    const plane = await startControlPlane(dialect);
    const [owner, other] = [
      await ScriptedHost.join(plane, { name: "owner" }),
      await ScriptedHost.join(plane, { name: "other" }),
    ];
    const taskId = await submit(plane.admin, { selector: { host: "owner" } });

    expect(await other.tryClaim(owner.deviceId)).toBeUndefined();
    const { attemptId } = await owner.claim();
    expect(await other.report(attemptId)).toBe(ResultVerdict.REFUSED);
    expect((await other.heartbeat({ attemptIds: [attemptId] })).renewals).toMatchObject([
      { verdict: RenewalVerdict.DROP },
    ]);
    await expect(other.upload(attemptId, "a.png", Buffer.of(1))).rejects.toMatchObject({
      code: "not_found",
    });
    await other.client.host.reportProgress({
      processNumber: other.processNumber,
      entries: [{ attemptId, steps: [{ text: "x" }] }],
    });
    expect(await taskOf(plane.admin, taskId)).toMatchObject({ state: "running", stepsDone: 0 });
  });

  test("only a healthy, probed, reported device of a running agent can claim", async () => {
    const plane = await startControlPlane(dialect);
    const host = await ScriptedHost.join(plane);
    await submit(plane.admin);
    const healthy = { deviceId: host.deviceId, driver: Driver.WDA, health: Health.HEALTHY };
    const cases = [
      [{ devices: [{ ...healthy, health: Health.ERROR }] }, Availability.UNHEALTHY],
      [{ devices: [{ ...healthy, probing: true }] }, Availability.PROBING],
      [{ devices: [] }, Availability.OFFLINE],
      [{ phase: AgentPhase.DRAINING }, Availability.MAINTENANCE],
      [{ phase: AgentPhase.STOPPED }, Availability.OFFLINE],
    ] as const;

    for (const [heartbeat, availability] of cases) {
      await host.heartbeat(structuredClone(heartbeat) as never);
      expect((await plane.admin.fleet.getDevice({ device: "phone" })).device?.availability).toBe(
        availability,
      );
      expect(await host.tryClaim()).toBeUndefined();
    }
    await host.heartbeat({ devices: [{ ...healthy, health: Health.WARNING }] });
    expect(await host.tryClaim()).toBeDefined();
  });

  test("a heartbeat creates nothing, refuses bad entries by name, and keeps the rest", async () => {
    const plane = await startControlPlane(dialect);
    const stranger = await ScriptedHost.join(plane, { name: "stranger", phones: ["theirs"] });
    const host = await ScriptedHost.join(plane, { phones: ["good", "revoked", "retyped"] });
    const [good = "", revoked = "", retyped = ""] = host.deviceIds;
    await plane.admin.fleet.unpairDevice({ device: revoked });
    const entry = (deviceId: string, driver = Driver.WDA) => ({
      deviceId,
      driver,
      health: Health.WARNING,
      healthReason: "a\0b",
    });

    const { refusedDevices } = await host.heartbeat({
      devices: [
        entry("made-up\0"),
        entry(stranger.deviceId),
        entry(revoked),
        entry(retyped, Driver.UNSPECIFIED),
        entry(good),
      ],
      attemptIds: ["\0"],
    });

    expect(refusedDevices.map(({ reason }) => reason)).toEqual([
      expect.stringMatching(/^made-up. is not enrolled to this host/),
      `${stranger.deviceId} is not enrolled to this host`,
      '"revoked" was unpaired',
      '"retyped" is enrolled with the driver wda',
    ]);
    expect((await plane.admin.fleet.listDevices({})).devices).toMatchObject([
      { name: "theirs", health: Health.HEALTHY },
      { name: "good", health: Health.WARNING, connectivity: Connectivity.ONLINE },
      { name: "retyped", connectivity: Connectivity.OFFLINE },
    ]);
  });

  test("leaving a lease out of a heartbeat ends it only after a restart", async () => {
    const plane = await startControlPlane(dialect);
    const host = await ScriptedHost.join(plane, { phones: ["a", "b"] });
    await plane.admin.tasks.submitRun({ flows: [countOnce, countOnce] });
    const finished = await host.claim(host.deviceIds[0], "claim-for-a");
    const cutShort = await host.claim(host.deviceIds[1]);

    const { unnamedLeases } = await host.heartbeat({ attemptIds: [cutShort.attemptId] });
    expect(unnamedLeases).toMatchObject([
      { attemptId: finished.attemptId, claimId: "claim-for-a" },
    ]);
    expect(await stateOf(plane.admin, finished.taskId)).toBe("running");

    await host.start();
    await host.heartbeat({ attemptIds: [finished.attemptId] });
    expect(await taskOf(plane.admin, cutShort.taskId)).toMatchObject({
      state: "lost",
      message: expect.stringMatching(/restarted/),
    });
    expect(await host.report(finished.attemptId)).toBe(ResultVerdict.ACCEPTED);
    expect(await plane.eventTypes({ subjectId: finished.taskId })).toEqual([
      "task.submitted",
      "task.started",
      "task.ended",
    ]);
  });

  test("the newest process wins, and repeated takeovers stop dispatch until they end", async () => {
    const plane = await startControlPlane(dialect);
    const host = await ScriptedHost.join(plane);
    const start = () => host.client.host.startProcess({ processKey: "same" });
    expect((await start()).processNumber).toBe((await start()).processNumber);
    // A crash loop is no takeover: the old processes are dead, and say nothing.
    for (let restarts = 0; restarts < 5; restarts++) await host.start();
    expect(await plane.eventTypes({ types: ["host.contested"] })).toEqual([]);

    for (let takeovers = 0; takeovers < 3; takeovers++) {
      const { processNumber } = host;
      await host.start();
      await expect(host.heartbeat({ processNumber })).rejects.toMatchObject({
        reason: ErrorReason.PROCESS_SUPERSEDED,
      });
    }
    await submit(plane.admin);
    await host.heartbeat();

    expect(await host.tryClaim()).toBeUndefined();
    expect(await plane.eventTypes({ types: ["host.contested"] })).toHaveLength(1);
    expect((await plane.admin.fleet.getHost({ host: host.id })).host?.health).toBe(Health.ERROR);
    plane.jump(10 * 60_000);
    await host.heartbeat();
    expect(await host.tryClaim()).toBeDefined();
  });
});
