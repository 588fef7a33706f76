import { expect, test } from "vitest";
import { Role } from "../../gen/tapfleet/v1/access_service_pb.js";
import { ErrorReason } from "../../gen/tapfleet/v1/error_pb.js";
import { EnrollmentMethod } from "../../gen/tapfleet/v1/fleet_pb.js";
import { enroll, newSite, outcome, present, refusal, rotate } from "../access/rig.js";
import { startControlPlane } from "../support/control-plane.js";
import { onChosenDatabase } from "../support/databases.js";
import { submit } from "../support/flows.js";
import { ScriptedHost } from "../support/scripted-host.js";

const selfService = { CLOUD_SELF_SERVICE_ENROLLMENT_ENABLED: "true" };

test("a signed-in installer enrolls into granted sites only", async () => {
  const plane = await startControlPlane("sqlite", selfService);
  const site = await newSite(plane, "lab");
  const account = { name: "fitter", username: "fitter", password: "correct horse" };
  await plane.admin.access.createUser({
    ...account,
    access: { role: Role.INSTALLER, sites: [site] },
  });
  const user = plane.as((await plane.as().access.login(account)).token);

  const host = await enroll(user);
  expect(host).toMatchObject({ site: { id: site }, enrollmentMethod: EnrollmentMethod.USER });
  expect(await plane.eventTypes({ actor: "fitter", host: host.id })).toEqual(["host.enrolled"]);
  expect(await outcome(enroll(user, { site: "default" }))).toBe("not_found");
  expect(await outcome(enroll(plane.as(), { site }))).toBe("unauthenticated");
  // Neither falls back to another way of enrolling.
  expect(await outcome(enroll(user, { token: "wrong" }))).toBe("unauthenticated");
  expect(await outcome(enroll(plane.as("wrong")))).toBe("unauthenticated");
});

test("self-service hosts can be put in an ordinary site", async () => {
  const plane = await startControlPlane("sqlite", {
    ...selfService,
    CLOUD_SELF_SERVICE_SITE: "desk",
  });
  const host = await ScriptedHost.join(plane, { token: "" });
  expect((await host.client.enrollment.getEnrollment({})).host?.site?.name).toBe("desk");
  expect(await submit(plane.admin)).toBe(await host.work());
});

onChosenDatabase((dialect) => {
  test("a self-service host gets only work that names it", async () => {
    const plane = await startControlPlane(dialect, selfService);
    const { admin } = plane;
    expect(await outcome(enroll(plane.as(), { token: "wrong" }))).toBe("unauthenticated");
    const stranger = await ScriptedHost.join(plane, { token: "" });
    const neighbour = await ScriptedHost.join(plane, { token: "" });
    const { host } = await admin.fleet.getHost({ host: stranger.id });
    expect(host?.enrollmentMethod).toBe(EnrollmentMethod.SELF_SERVICE);

    expect((await refusal(submit(admin))).message).toMatch(/only self-service devices match/);
    await submit(admin, { wait: true, selector: { model: "iPhone 16" } });
    expect(await stranger.tryClaim()).toBeUndefined();
    for (const selector of [
      { site: present(present(host).site).id },
      { device: stranger.deviceId },
    ]) {
      const taskId = await submit(admin, { selector });
      expect(await neighbour.tryClaim()).toBeUndefined();
      expect(await stranger.work()).toBe(taskId);
    }

    // The strangers have chosen the same names as this host, even once it is unpaired.
    const own = await ScriptedHost.join(plane);
    await admin.fleet.unpairHost({ host: "mini" });
    expect((await admin.fleet.getDevice({ device: "phone" })).device?.id).toBe(own.deviceId);

    await plane.restart({ CLOUD_SELF_SERVICE_ENROLLMENT_ENABLED: "false" });
    expect((await refusal(enroll(plane.as()))).reason).toBe(ErrorReason.SELF_SERVICE_DISABLED);
    stranger.client = plane.as(stranger.secret);
    expect(await outcome(stranger.heartbeat())).toBe("ok");
  });

  test("a static host keeps its id, rotates in the settings, and stays revoked", async () => {
    const [first, second, third] = ["a", "b", "c"].map((letter) => letter.repeat(20));
    const listing = (token?: string) => ({
      CLOUD_HOST_CREDENTIALS_JSON: JSON.stringify([{ host_id: "rack-1", token, site: "lab" }]),
    });
    const plane = await startControlPlane(dialect, listing(first));
    const calling = (token?: string) => outcome(plane.as(token).enrollment.getEnrollment({}));
    const host = new ScriptedHost(plane, "rack-1", present(first));
    await host.start();
    const other = await ScriptedHost.join(plane);
    expect(await host.addPhone({ name: "phone" })).not.toBe(other.deviceId);
    expect(await host.client.enrollment.getEnrollment({})).toMatchObject({
      host: { id: "rack-1", site: { name: "lab" }, enrollmentMethod: EnrollmentMethod.STATIC },
      devices: [{ name: "phone" }],
    });
    expect(await outcome(rotate(plane, host))).toBe("failed_precondition");

    await plane.restart({ CLOUD_HOST_CREDENTIALS_JSON: "[]" });
    expect(await calling(first)).toBe("unauthenticated");
    await plane.restart(listing(second));
    expect([await calling(first), await calling(second)]).toEqual(["unauthenticated", "ok"]);

    await plane.as(plane.adminToken).fleet.unpairHost({ host: "rack-1" });
    for (const token of [second, third]) {
      await plane.restart(listing(token));
      expect(await calling(token)).toBe("unauthenticated");
    }
    expect(plane.logLines.join()).toMatch(/was revoked, and stays so/);
  });
});
