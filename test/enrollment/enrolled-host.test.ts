import { expect, test } from "vitest";
import { ErrorReason } from "../../gen/tapfleet/v1/error_pb.js";
import { Connectivity, Driver, Health } from "../../gen/tapfleet/v1/fleet_pb.js";
import { ResultVerdict } from "../../gen/tapfleet/v1/host_service_pb.js";
import { busyHost, outcome, refusal, rotate } from "../access/rig.js";
import { startControlPlane } from "../support/control-plane.js";
import { onChosenDatabase } from "../support/databases.js";
import { stateOf, submit } from "../support/flows.js";
import { newInstance, ScriptedHost } from "../support/scripted-host.js";

onChosenDatabase((dialect) => {
  test("EnrollDevice is idempotent, refreshes metadata, and revives nothing", async () => {
    const plane = await startControlPlane(dialect);
    const { fleet } = plane.admin;
    const host = await ScriptedHost.join(plane, { phones: ["unpaired", "retired", "transferred"] });
    const other = await ScriptedHost.join(plane, { phones: ["phone"] });
    const ids = await Promise.all([1, 2, 3, 4].map(() => host.addPhone({ name: "phone" })));
    const device = await host.addPhone({ name: "phone", ios: "26.0", labels: { rack: "2" } });
    expect(new Set(ids)).toEqual(new Set([device]));
    expect(device).not.toBe(other.deviceId);
    expect((await fleet.getDevice({ device })).device).toMatchObject({
      facts: { iosVersion: "26.0" },
      labels: { rack: "2" },
    });

    await fleet.unpairDevice({ device: "unpaired" });
    await fleet.retireDevice({ device: "retired" });
    await fleet.transferDevice({ device: "transferred", host: other.id });
    for (const name of ["unpaired", "retired", "transferred"]) {
      expect(await refusal(host.addPhone({ name }))).toMatchObject({
        reason: ErrorReason.DEVICE_REVOKED,
        message: expect.stringContaining(`"${name}" was ${name}`),
      });
    }
    expect(await other.addPhone({ name: "transferred" })).toBe(host.deviceIds[2]);
    expect(await plane.sql("devices")).toHaveLength(5);
  });

  test("a host reports, and acts for, only what is its own", async () => {
    const plane = await startControlPlane(dialect);
    const { fleet } = plane.admin;
    const other = await busyHost(plane);
    const host = await ScriptedHost.join(plane, { phones: ["good", "gone", "odd"] });
    const [good, gone, odd] = host.deviceIds;
    await fleet.unpairDevice({ device: gone });

    const devices = [gone, odd, other.deviceId, "dev_made_up", good].map((deviceId) => ({
      deviceId,
      driver: deviceId === odd ? Driver.UNSPECIFIED : Driver.WDA,
      health: Health.WARNING,
    }));
    const { refusedDevices } = await host.heartbeat({ devices });
    expect(refusedDevices.map(({ deviceId }) => deviceId)).toEqual(
      devices.slice(0, -1).map(({ deviceId }) => deviceId),
    );
    expect((await fleet.listDevices({})).devices).toMatchObject([
      { id: other.deviceId, health: Health.HEALTHY },
      { id: good, health: Health.WARNING, connectivity: Connectivity.ONLINE },
      { id: odd, connectivity: Connectivity.OFFLINE },
    ]);

    expect(await host.report(other.attemptId)).toBe(ResultVerdict.REFUSED);
    expect(await outcome(host.upload(other.attemptId, "a.png", Buffer.of(1)))).toBe("not_found");
    expect(await stateOf(plane.admin, other.taskId)).toBe("running");
    await other.report(other.attemptId);
    await submit(plane.admin);
    expect(await host.tryClaim(other.deviceId)).toBeUndefined();
  });

  test("the old secret works until the new one's first use", async () => {
    const plane = await startControlPlane(dialect);
    const { fleet } = plane.admin;
    const host = await ScriptedHost.join(plane);
    const stream = await host.watch();
    const calling = (secret: string) => plane.as(secret).enrollment.getEnrollment({});
    const offer = async ({ request }: ReturnType<typeof newInstance>) =>
      (await host.client.enrollment.rotateSecret(request)).credentialId;

    const [abandoned, next] = [newInstance(), newInstance()];
    await offer(abandoned);
    const credentialId = await offer(next);
    expect(await offer(next)).toBe(credentialId);
    expect(await outcome(calling(abandoned.secret))).toBe("unauthenticated");
    await calling(host.secret);
    await Promise.all([calling(next.secret), calling(next.secret)]);
    expect((await refusal(calling(host.secret))).reason).toBe(ErrorReason.SECRET_REPLACED);
    await expect.poll(() => stream.error?.reason).toBe(ErrorReason.SECRET_REPLACED);
    const { credentials } = await fleet.getHost({ host: host.id });
    expect(credentials.map(({ rotatedAt, revokedAt }) => [!!rotatedAt, !!revokedAt])).toEqual([
      [true, true],
      [false, true],
      [false, false],
    ]);

    // Neither the present secret nor an earlier one counts as a rotation.
    host.client = plane.as(next.secret);
    await fleet.requireRotation({ host: host.id });
    await submit(plane.admin);
    await offer(next);
    expect(await outcome(offer(abandoned))).toBe("already_exists");
    expect(await host.tryClaim()).toBeUndefined();
    await rotate(plane, host);
    await host.claim();
  });
});
