import { randomUUID } from "node:crypto";
import { expect, test } from "vitest";
import { enroll, newSite, outcome, present, queueBehind, refusal } from "../access/rig.js";
import { type ControlPlane, startControlPlane } from "../support/control-plane.js";
import { onChosenDatabase, onPostgres } from "../support/databases.js";
import { ScriptedHost } from "../support/scripted-host.js";

async function hostNames({ admin }: ControlPlane) {
  return (await admin.fleet.listHosts({})).hosts.map(({ name }) => name);
}

onChosenDatabase((dialect) => {
  test("no command gives two hosts of a site, or two devices of a host, one name", async () => {
    const plane = await startControlPlane(dialect);
    const { fleet } = plane.admin;
    const mini = await ScriptedHost.join(plane, { phones: ["a", "b"] });
    const studio = await ScriptedHost.join(plane, { name: "studio", phones: ["c"] });
    const away = await ScriptedHost.join(plane, { site: await newSite(plane, "lab") });
    await fleet.updateDevice({ device: "c", name: "a" });

    for (const [clash, holder] of [
      [() => fleet.renameHost({ host: studio.id, name: " mini " }), mini.id],
      [() => fleet.provisionHost({ name: "mini" }), mini.id],
      [() => fleet.transferHost({ host: away.id, site: "default" }), mini.id],
      [() => fleet.updateDevice({ device: "b", name: "a" }), mini.deviceId],
      [() => fleet.transferDevice({ device: studio.deviceId, host: mini.id }), mini.deviceId],
    ] as const) {
      const { code, message } = await refusal(clash());
      expect
        .soft([code, message], String(clash))
        .toEqual(["already_exists", expect.stringContaining(`rename ${holder} NAME`)]);
    }

    await fleet.renameHost({ host: mini.id, name: "mini" });
    await fleet.retireDevice({ device: mini.deviceId });
    await fleet.updateDevice({ device: "b", name: "a" });
    await fleet.unpairHost({ host: mini.id });
    await fleet.renameHost({ host: studio.id, name: "mini" });
  });

  test("a name that an agent gives gets a number if it is taken", async () => {
    const plane = await startControlPlane(dialect);
    const { fleet } = plane.admin;
    const first = await ScriptedHost.join(plane);
    await ScriptedHost.join(plane, { phones: [] });
    const third = await ScriptedHost.join(plane, { name: "studio", phones: [] });
    const restart = () =>
      third.client.host.startProcess({ processKey: randomUUID(), displayName: "mini" });
    await restart();
    await restart();
    expect(await hostNames(plane)).toEqual(["mini", "mini-2", "mini-3"]);

    await fleet.updateDevice({ device: "phone", name: "desk" });
    const { device } = await fleet.getDevice({ device: await first.addPhone({ name: "desk" }) });
    expect(device).toMatchObject({ name: "desk-2", localName: "desk" });

    await fleet.unpairHost({ host: first.id });
    await ScriptedHost.join(plane, { phones: [] });
    const back = await enroll(plane.as(), {
      token: await plane.enrollmentToken({ host: first.id }),
    });
    expect(back.name).toBe("mini-4");

    const staticHost = { host_id: "mini", token: "a-secret-of-a-static-host" };
    await plane.restart({ CLOUD_HOST_CREDENTIALS_JSON: JSON.stringify([staticHost]) });
    await expect.poll(() => hostNames(plane)).toContain("mini-5");
  });

  test("a self-service host gives up a name that another host enrolls with", async () => {
    const plane = await startControlPlane(dialect, {
      CLOUD_SELF_SERVICE_ENROLLMENT_ENABLED: "true",
      CLOUD_SELF_SERVICE_SITE: "default",
    });
    await enroll(plane.as(), { displayName: "mini" });
    await ScriptedHost.join(plane);
    await enroll(plane.as(), { displayName: "mini" });
    expect(await hostNames(plane)).toEqual(["mini-2", "mini", "mini-3"]);
  });

  test("namesakes that are already stored work by id, and the error advises only that", async () => {
    const plane = await startControlPlane(dialect);
    const { fleet } = plane.admin;
    const host = await ScriptedHost.join(plane, { phones: ["a", "b"] });
    const twin = await ScriptedHost.join(plane, { name: "twin", phones: ["c"] });
    await plane.sql("hosts").update({ name: "mini" });
    await plane.sql("devices").where("host_id", host.id).update({ name: "a" });

    const byId = `give an id (${host.deviceIds.join(", ")})`;
    for (const device of ["a", "mini/a"])
      expect((await refusal(fleet.getDevice({ device }))).message.split("; ")[1]).toBe(byId);
    expect((await refusal(fleet.getHost({ host: "default/mini" }))).message).not.toContain("NAME");
    await fleet.updateDevice({ device: twin.deviceId, name: "a" });
    expect((await refusal(fleet.getDevice({ device: "a" }))).message).toContain("HOST/NAME");

    const device = host.deviceId;
    await fleet.updateDevice({ device, name: "a", setLabels: { team: "qa" } });
    await host.addPhone({ name: "a", ios: "18.3" });
    await twin.start();
    await fleet.unpairDevice({ device });
    expect(await outcome(fleet.reenrollDevice({ device }))).toBe("already_exists");
    await fleet.updateDevice({ device, name: "first" });
    await fleet.reenrollDevice({ device });
  });
});

test("any number of hosts can enroll with one name, of any length", async () => {
  const plane = await startControlPlane("sqlite");
  const displayName = `x${"📱".repeat(49)}`;
  for (let count = 0; count < 22; count++)
    await enroll(plane.as(), { token: await plane.enrollmentToken(), displayName });
  const names = await hostNames(plane);
  expect(new Set(names).size).toBe(22);
  for (const name of names) expect(name).toMatch(/^(?=[^]{1,100}$)x📱+(-\w+)?$/u);
});

onPostgres(() => {
  test("of the calls that want one name at the same moment, one gets it", async () => {
    const plane = await startControlPlane("postgres");
    const { fleet } = plane.admin;
    const one = await ScriptedHost.join(plane, { name: "one", phones: ["a", "b"] });
    const two = await ScriptedHost.join(plane, { name: "two", phones: [] });
    const away = await ScriptedHost.join(plane, { site: await newSite(plane, "lab"), phones: [] });
    const token = await plane.enrollmentToken();

    // Holds the first rename between its check and its commit.
    await plane.sql.raw(`
      create function stall() returns trigger language plpgsql as
        'begin perform 1 from installation for update; return null; end';
      create trigger stall after update of name on hosts for each row execute function stall()`);
    const { id } = await plane.sql("installation").first();
    const hosts = await queueBehind(
      plane,
      ["installation", id],
      () => fleet.renameHost({ host: one.id, name: "mini" }),
      () => fleet.renameHost({ host: two.id, name: "mini" }),
      () => fleet.transferHost({ host: away.id, site: "default" }),
      () => enroll(plane.as(), { token, displayName: "mini" }),
    );
    expect(hosts).toEqual(["ok", "already_exists", "already_exists", "ok"]);
    expect(await hostNames(plane)).toEqual(["mini", "two", "mini", "mini-2"]);

    const rename = (index: number) => () =>
      fleet.updateDevice({ device: present(one.deviceIds[index]), name: "desk" });
    expect(await queueBehind(plane, ["hosts", one.id], rename(0), rename(1))).toEqual([
      "ok",
      "already_exists",
    ]);
  });
});
