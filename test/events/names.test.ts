import { expect, test } from "vitest";
import type { TapfleetClient } from "../../client/client.js";
import { Role } from "../../gen/tapfleet/v1/access_service_pb.js";
import { ActorKind } from "../../gen/tapfleet/v1/event_service_pb.js";
import {
  busyHost,
  enroll,
  follow,
  newSite,
  present,
  textOf,
  withKey,
  withTenant,
} from "../access/rig.js";
import { commandsOf } from "../cli/in-process.js";
import { startControlPlane } from "../support/control-plane.js";
import { onChosenDatabase } from "../support/databases.js";
import { ScriptedHost } from "../support/scripted-host.js";

async function eventsOf({ events }: TapfleetClient, filter: object) {
  return (await events.listEvents({ filter })).events;
}

onChosenDatabase((dialect) => {
  test("a host that calls itself admin is never taken for that key", async () => {
    const plane = await startControlPlane(dialect, {
      CLOUD_SELF_SERVICE_ENROLLMENT_ENABLED: "true",
    });
    const host = await ScriptedHost.join(plane, { name: "admin" });
    const stranger = await enroll(plane.as(), { displayName: "admin" });
    const [used] = await eventsOf(plane.admin, { types: ["token.used"] });

    expect(await eventsOf(plane.admin, { types: ["host.enrolled"] })).toMatchObject([
      { actorKind: ActorKind.TOKEN, actor: { id: used?.subjectId, name: "enrollment token" } },
      { actorKind: ActorKind.HOST, actor: { id: stranger.id } },
    ]);
    expect(await plane.eventTypes({ actor: "admin" })).toEqual(["token.created"]);
    const byHosts = await eventsOf(plane.admin, { actor: "host/admin" });
    expect(new Set(byHosts.map(({ actor }) => actor?.id))).toEqual(new Set([host.id, stranger.id]));
    const { stdout } = await commandsOf(plane)("event list");
    expect(stdout).toMatch(/token\.created .* key admin /);
    expect(stdout).toMatch(/token\.used .* enrollment token /);
    expect(stdout).toMatch(/device\.enrolled .* host admin /);

    const token = await plane.enrollmentToken({ host: host.id });
    await enroll(plane.as(), { token, displayName: "admin" });
    const again = await eventsOf(plane.admin, { types: ["host.unpaired", "host.reenrolled"] });
    expect(again).toMatchObject([{ actorKind: ActorKind.TOKEN }, { actorKind: ActorKind.TOKEN }]);
  });

  test("an event names all that it is about, and is found by each name", async () => {
    const plane = await startControlPlane(dialect);
    const { access } = plane.admin;
    const acme = await withTenant(plane, "acme");
    const site = await newSite(plane, "lab", "acme");
    const viewer = { access: { role: Role.VIEWER, sites: [site] } };
    await acme.access.createUser({ name: "ann", password: "correct horse", ...viewer });
    await access.updateUser({ user: "ann", access: { role: Role.VIEWER }, disabled: true });
    const { id } = await withKey(plane, { tenant: "acme", name: "ann", ...viewer });
    await access.revokeApiKey({ key: id });
    await withKey(plane, { tenant: "acme", name: "ann", ...viewer });
    await busyHost(plane, { site }, acme);

    const all = await eventsOf(acme, {});
    const unnamed = all.filter(({ subjectName }) => subjectName === "");
    expect(unnamed.map(({ type }) => type)).toEqual(["token.created", "token.used"]);
    expect(all.at(-1)).toMatchObject({
      type: "task.started",
      subjectName: "count",
      tenantName: "acme",
      siteName: "lab",
      hostName: "mini",
      deviceName: "phone",
    });
    const types = async (filter: object) => (await eventsOf(acme, filter)).map(({ type }) => type);
    const ofUser = ["user.created", "user.access_changed", "user.disabled"];
    const ofKeys = ["key.created", "key.revoked", "key.created"];
    for (const [subjectId, expected] of Object.entries({
      ann: [...ofUser, ...ofKeys],
      "acme/ann": [...ofUser, ...ofKeys],
      "user/ann": ofUser,
      "key/ann": ofKeys,
      acme: ["tenant.created"],
      lab: ["site.created"],
      mini: ["host.enrolled", "host.process_started"],
      "mini/phone": ["device.enrolled", "device.health_changed"],
      admin: [],
    }))
      expect.soft(await types({ subjectId }), subjectId).toEqual(expected);
    expect(await types({ actor: "admin", types: ["user"] })).toEqual(ofUser.slice(1));
    expect(await types({ actor: "mini", types: ["task"] })).toEqual(["task.started"]);
    expect(await plane.eventTypes({ actor: "settings" })).toContain("tenant.created");

    const { stdout } = await commandsOf(plane)("event list --subject user/ann");
    expect(stdout).toMatch(
      /access_changed +ann \(usr_\w+\) .* viewer in lab -> viewer in all sites/,
    );
  });

  test("following a name takes in what gets that name later", async () => {
    const plane = await startControlPlane(dialect);
    const watch = async (filter: object) => {
      const stream = await follow((signal) =>
        plane.admin.events.watchEvents({ filter }, { signal }),
      );
      return () => stream.messages.flatMap(({ events }) => events.map(({ type }) => type));
    };
    const [about, by] = [await watch({ subjectId: "ci" }), await watch({ actor: "ci" })];
    for (const name of ["first", "second"]) {
      const key = await withKey(plane, { access: { role: Role.TENANT_ADMIN } });
      await key.access.createSite({ name });
    }
    await expect.poll(about).toEqual(["key.created", "key.created"]);
    await expect.poll(by).toEqual(["site.created", "site.created"]);
  });

  test("a transfer says where its subject left and where it came", async () => {
    const plane = await startControlPlane(dialect);
    const { fleet } = plane.admin;
    const site = await newSite(plane, "lab");
    const host = await ScriptedHost.join(plane);
    await ScriptedHost.join(plane, { name: "studio", phones: [] });
    // One id for both calls, as a caller may give.
    await fleet.transferHost({ host: host.id, site }, { correlationId: "move" });
    await fleet.transferDevice({ device: "phone", host: "studio" }, { correlationId: "move" });

    const { stdout } = await commandsOf(plane)("event list --correlation-id move --after 0");
    expect(stdout.match(/(left|came) .*/g)).toEqual([
      "left site default for site lab",
      "came to site lab from site default",
      "left site default for site lab",
      "came to site lab from site default",
      "left host mini of site lab for host studio of site default",
      "came to host studio of site default from host mini of site lab",
    ]);
  });

  test("each owner finds a transferred host by the name that they knew, and learns no other", async () => {
    const plane = await startControlPlane(dialect);
    const [giver, taker] = [await withTenant(plane, "giver"), await withTenant(plane, "taker")];
    const host = await ScriptedHost.join(plane, { site: giver.siteId });
    await plane.admin.fleet.transferHost({ host: host.id, site: taker.siteId });
    await taker.fleet.renameHost({ host: host.id, name: "secret-host" });
    await taker.fleet.updateDevice({ device: host.deviceId, name: "secret-phone" });

    for (const filter of [{ host: "mini" }, { device: "phone" }, { subjectId: "phone" }]) {
      expect(present((await eventsOf(giver, filter)).at(-1))).toMatchObject({
        type: "device.transferred",
        hostName: "mini",
        deviceName: "phone",
        transfer: { arrived: false, from: { site: { id: giver.siteId } } },
      });
    }
    expect(await eventsOf(giver, { subjectId: "secret-host" })).toEqual([]);
    expect(textOf(await eventsOf(giver, {}))).not.toMatch(RegExp(`secret|taker|${taker.siteId}`));
    expect(textOf(await eventsOf(taker, {}))).not.toMatch(RegExp(`giver|${giver.siteId}`));
    const { stdout } = await commandsOf(plane)("event list --type host.transferred");
    expect(stdout).toContain("left site giver/default for site taker/default");
  });
});
