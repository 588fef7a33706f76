import { expect, test } from "vitest";
import type { TapfleetClient } from "../../client/client.js";
import { Role } from "../../gen/tapfleet/v1/access_service_pb.js";
import { ResultVerdict } from "../../gen/tapfleet/v1/host_service_pb.js";
import {
  busyHost,
  newSite,
  outcome,
  present,
  rotate,
  textOf,
  withKey,
  withTenant,
} from "../access/rig.js";
import { startControlPlane } from "../support/control-plane.js";
import { onChosenDatabase } from "../support/databases.js";
import { submit } from "../support/flows.js";
import { newInstance, ScriptedHost } from "../support/scripted-host.js";

async function historyOf(client: TapfleetClient, device: string) {
  return {
    tasks: (await client.tasks.listTasks({ device })).tasks.map(({ id }) => id),
    artifacts: (await client.artifacts.listArtifacts({})).artifacts.map(({ taskId }) => taskId),
    leases: (await client.fleet.listLeases({ device, includeEnded: true })).leases.map(
      ({ taskId }) => taskId,
    ),
    samples: (await client.fleet.listDeviceSamples({ device })).samples.map(
      ({ epochId }) => epochId,
    ),
    events: new Set(
      (await client.events.listEvents({ filter: { device } })).events.map(({ epochId }) => epochId),
    ),
  };
}

function historyOfOne(taskId: string, epochId: string) {
  const tasks = [taskId];
  return { tasks, artifacts: tasks, leases: tasks, samples: [epochId], events: new Set([epochId]) };
}

onChosenDatabase((dialect) => {
  test.for(["tenant", "site"])(
    "a host goes to another %s, and each owner keeps its own",
    async (to) => {
      const plane = await startControlPlane(dialect);
      const newOwner = async (name: string) => {
        if (to === "tenant") return withTenant(plane, name);
        const siteId = await newSite(plane, name);
        const access = { role: Role.SITE_OPERATOR, sites: [siteId] };
        return { ...(await withKey(plane, { access })), siteId };
      };
      const [giver, taker] = [await newOwner("giver"), await newOwner("taker")];
      const host = await busyHost(plane, { site: giver.siteId, phones: ["phone", "spare"] }, giver);
      const device = host.deviceId;
      await plane.admin.fleet.unpairDevice({ device: "spare" });
      await host.upload(host.attemptId, "old.png", Buffer.of(1));
      const queued = await submit(giver, { selector: { device } });
      const oldEpoch = present((await giver.fleet.getDevice({ device })).device).epochId;
      const early = newInstance();
      await host.client.enrollment.rotateSecret(early.request);

      plane.jump(plane.settings.offlineAfterMs);
      const { transition } = await plane.admin.fleet.transferHost({
        host: host.id,
        site: taker.siteId,
      });
      expect(transition).toMatchObject({
        deviceIds: [device],
        endedLeaseIds: [host.leaseId],
        cancelledTaskIds: [queued],
      });

      // The host comes back. A secret that it made before the transfer is no rotation.
      await submit(giver, { wait: true });
      const taskId = await submit(taker);
      expect((await host.heartbeat()).rotationRequired).toBe(true);
      expect(await host.report(host.attemptId)).toBe(ResultVerdict.STALE);
      expect(await outcome(plane.as(early.secret).enrollment.getEnrollment({}))).toBe(
        "unauthenticated",
      );
      expect(await host.tryClaim()).toBeUndefined();
      await rotate(plane, host);
      const { attemptId } = await host.claim();
      await host.upload(attemptId, "new.png", Buffer.of(2));
      await host.report(attemptId);
      expect(await host.tryClaim()).toBeUndefined();

      const { epochs } = await taker.fleet.getDevice({ device });
      expect(epochs).toHaveLength(1);
      expect(await historyOf(taker, device)).toEqual(historyOfOne(taskId, present(epochs[0]).id));
      expect(await historyOf(giver, device)).toEqual(historyOfOne(host.taskId, oldEpoch));
      expect(await outcome(giver.fleet.getHost({ host: host.id }))).toBe("not_found");
      expect(textOf(await taker.fleet.getHost({ host: host.id }))).not.toContain(giver.siteId);
      for (const owner of [giver, taker]) {
        const { events } = await owner.events.listEvents({
          filter: { types: ["device.transferred"] },
        });
        expect(events.map(({ deviceId }) => deviceId)).toEqual(host.deviceIds);
      }
    },
  );

  test("a device's id moves to a named host and local name", async () => {
    const plane = await startControlPlane(dialect);
    const taker = await withTenant(plane, "taker");
    const from = await busyHost(plane);
    const to = await ScriptedHost.join(plane, { site: taker.siteId });
    const move = { device: from.deviceId, host: to.id };
    expect(await outcome(plane.admin.fleet.transferDevice(move))).toBe("already_exists");
    const { transition } = await plane.admin.fleet.transferDevice({ ...move, localName: "moved" });
    expect(transition?.endedLeaseIds).toEqual([from.leaseId]);

    expect((await from.heartbeat()).refusedDevices).toMatchObject([{ deviceId: move.device }]);
    expect(await to.addPhone({ name: "moved" })).toBe(move.device);
    await to.heartbeat();
    const taskId = await submit(taker, { selector: { device: "moved" } });
    expect(await from.tryClaim()).toBeUndefined();
    expect(await to.work(undefined, move.device)).toBe(taskId);
    const history = await historyOf(taker, move.device);
    expect(history).toEqual({
      ...historyOfOne(taskId, present(transition).openedEpochId),
      artifacts: [],
    });
  });
});
