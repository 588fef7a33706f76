import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "vitest";
import type { TapfleetClient } from "../../client/client.js";
import { Role } from "../../gen/tapfleet/v1/access_service_pb.js";
import { TokenStatus } from "../../gen/tapfleet/v1/fleet_pb.js";
import { acquire, untilWaiting } from "../sessions/rig.js";
import { briskTiming, type ControlPlane, startControlPlane } from "../support/control-plane.js";
import { onChosenDatabase } from "../support/databases.js";
import { countOnce, stateOf, submit, taskOf } from "../support/flows.js";
import { ScriptedHost } from "../support/scripted-host.js";
import { busyHost, newSite, present, refusal, withKey, withTenant } from "./rig.js";

const operator = { role: Role.SITE_OPERATOR, allSites: true };
const payments = { team: "payments" };
/** Scripted hosts send no heartbeats, and must stay online and keep their leases. */
const patient = { CLOUD_OFFLINE_AFTER: "1h", CLOUD_LEASE: "1h" };

async function signInAnn(plane: ControlPlane, access: object) {
  const password = "correct horse";
  await plane.admin.access.createUser({ name: "ann", password, access });
  return plane.as((await plane.as().access.login({ username: "ann", password })).token);
}

/** Each task's state, or `stopping` for one whose agent has been asked to stop it. */
function fates(client: TapfleetClient, ...taskIds: string[]) {
  return Promise.all(
    taskIds.map(async (id) => {
      const { state, cancelRequested } = await taskOf(client, id);
      return state === "running" && cancelRequested ? "stopping" : state;
    }),
  );
}

async function openSessions({ admin }: ControlPlane) {
  return (await admin.sessions.listSessions({})).sessions.map(({ id }) => id);
}

onChosenDatabase((dialect) => {
  test("a user who loses a site loses the work that needed it, and with the role the rest", async () => {
    const plane = await startControlPlane(dialect);
    const [lab, annex] = [await newSite(plane, "lab"), await newSite(plane, "annex")];
    const ann = await signInAnn(plane, operator);
    const held = await ScriptedHost.join(plane, {
      site: lab,
      phones: [{ name: "held", labels: payments }],
    });
    const kept = await ScriptedHost.join(plane, { site: annex });
    await acquire(plane, held, ann);
    const session = await acquire(plane, kept, ann);
    const running = await ScriptedHost.join(plane, { site: lab });
    const { taskIds: sequence } = await ann.tasks.submitRun({
      flows: [countOnce, countOnce],
      sequences: [{ flowIndexes: [0, 1] }],
    });
    await running.claim();
    const elsewhere = await busyHost(plane, { site: annex }, ann);
    const waiter = refusal(ann.sessions.acquireSession({ selector: { labels: payments } }));
    await untilWaiting(plane);
    const needLab = [
      await submit(ann, { selector: { site: lab } }),
      await submit(ann, { selector: { labels: payments } }),
    ];
    const others = [
      await submit(ann),
      await submit(ann, { selector: { model: "iPad" }, wait: true }),
      elsewhere.taskId,
    ];
    const admins = await submit(plane.admin, { selector: { site: lab } });
    const grant = (access: object) => plane.admin.access.updateUser({ user: "ann", access });

    await grant({ ...operator, manageLifecycle: true });
    expect(await openSessions(plane)).toHaveLength(3);

    await grant({ role: Role.SITE_OPERATOR, sites: [annex] });
    expect(await openSessions(plane)).toEqual([session.id]);
    expect((await waiter).message).toContain("the access of ann was changed");
    expect(await fates(plane.admin, ...sequence, ...needLab)).toEqual([
      "stopping",
      "cancelled",
      "cancelled",
      "cancelled",
    ]);
    expect(await fates(ann, ...others)).toEqual(["queued", "queued", "running"]);
    expect((await held.claim()).taskId).toBe(admins);

    await grant({ role: Role.VIEWER });
    expect(await openSessions(plane)).toEqual([]);
    expect(await fates(ann, ...others)).toEqual(["cancelled", "cancelled", "stopping"]);
  });

  test("a demoted administrator loses the tokens and the work beyond their new reach", async () => {
    const plane = await startControlPlane(dialect);
    const acme = await withTenant(plane, "acme");
    const ann = await signInAnn(plane, { role: Role.PLATFORM_ADMIN });
    const tasks = [
      await submit(ann, { wait: true }),
      await submit(ann, { tenant: "acme", wait: true }),
    ];
    await ann.fleet.createEnrollmentToken({ site: acme.siteId });
    await ann.fleet.createEnrollmentToken({});
    const demote = async (access: object) => {
      await plane.admin.access.updateUser({ user: "ann", access });
      const { tokens } = await plane.admin.fleet.listEnrollmentTokens({});
      return [
        ...tokens.map(({ status }) => TokenStatus[status]),
        ...(await fates(plane.admin, ...tasks)),
      ];
    };
    expect(await demote({ role: Role.TENANT_ADMIN })).toEqual([
      "UNUSED",
      "REVOKED",
      "queued",
      "cancelled",
    ]);
    expect(await demote(operator)).toEqual(["REVOKED", "REVOKED", "queued", "cancelled"]);
  });

  test("a key loses its work on a phone that an operator or an agent takes out of its selector", async () => {
    const plane = await startControlPlane(dialect);
    const phones = ["a", "b"].map((name) => ({ name, labels: payments }));
    const host = await ScriptedHost.join(plane, { phones });
    const [a, b] = host.deviceIds;
    const key = await withKey(plane, {
      access: operator,
      selector: { labels: payments, ios: "18" },
    });
    const session = await acquire(plane, host, key);
    const running = await submit(key);
    await host.claim(b);
    const tasks = [running, await submit(key, { selector: { device: a } }), await submit(key)];

    await plane.admin.fleet.updateDevice({ device: a, name: "desk", setLabels: { floor: "2" } });
    expect(await openSessions(plane)).toEqual([session.id]);

    await plane.admin.fleet.updateDevice({ device: a, setLabels: { team: "search" } });
    expect((await key.sessions.getSession({ sessionId: session.id })).session?.message).toBe(
      "the key ci no longer matches desk",
    );
    expect(await fates(key, ...tasks)).toEqual(["running", "cancelled", "queued"]);

    await host.addPhone({ name: "b", ios: "19.0", labels: payments });
    expect(await fates(key, ...tasks)).toEqual(["stopping", "cancelled", "cancelled"]);
  });

  test("a key that expires gets no further phone, and loses those that it holds", async () => {
    const plane = await startControlPlane(dialect, patient);
    const key = await withKey(plane, { access: operator, ttl: { seconds: 60n } });
    const [held, idle] = [await ScriptedHost.join(plane), await ScriptedHost.join(plane)];
    await acquire(plane, held, key);
    const busy = await busyHost(plane, {}, key);
    const queued = await submit(key);
    plane.jump(60_000);
    expect(await idle.tryClaim()).toBeUndefined();

    await plane.restart(briskTiming);
    await expect
      .poll(() => fates(plane.admin, busy.taskId, queued))
      .toEqual(["stopping", "cancelled"]);
    expect(await openSessions(plane)).toEqual([]);
    expect((await taskOf(plane.admin, queued)).message).toBe("the key ci has expired");
  });

  test("a phone that is found held without the right is freed within a heartbeat", async () => {
    const plane = await startControlPlane(dialect, { ...briskTiming, ...patient });
    const lab = await newSite(plane, "lab");
    const key = await withKey(plane, { access: operator });
    await acquire(plane, await ScriptedHost.join(plane), key);
    const kept = await acquire(plane, await ScriptedHost.join(plane, { site: lab }), key);

    await plane
      .sql("principals")
      .where("id", key.id)
      .update({ site_ids: JSON.stringify([lab]) });
    await expect.poll(() => openSessions(plane)).toEqual([kept.id]);
  });

  test("replacing the administrator's key ends its work, and a mere restart does not", async () => {
    const plane = await startControlPlane(dialect);
    const reader = await withKey(plane, { access: { role: Role.VIEWER } });
    const replace = async (token: string, change: () => Promise<void>) => {
      await plane.restart();
      const taskId = await submit(plane.as(token), { wait: true });
      await plane.restart();
      await expect.poll(() => stateOf(reader, taskId)).toBe("queued");
      await change();
      await expect.poll(() => stateOf(reader, taskId)).toBe("cancelled");
    };
    const [inFile, listed] = ["a-new-key-in-the-file", "a-new-key-in-the-settings"];
    await replace(plane.adminToken, async () => {
      await writeFile(join(plane.settings.dataDir, "admin-token"), inFile);
      await plane.restart();
    });
    await replace(inFile, () => plane.restart({ CLOUD_ADMIN_TOKEN: listed }));
    await replace(listed, () => plane.restart({ CLOUD_ADMIN_TOKEN: `${listed}-again` }));
  });

  test("removing a site ends the work that waits for it", async () => {
    const plane = await startControlPlane(dialect);
    const site = await newSite(plane, "lab");
    const tasks = [
      await submit(plane.admin, { selector: { site, labels: payments }, wait: true }),
      await submit(plane.admin, { wait: true }),
    ];
    await plane.admin.access.removeSite({ site });
    expect(await fates(plane.admin, ...tasks)).toEqual(["cancelled", "queued"]);
    expect((await taskOf(plane.admin, present(tasks[0]))).message).toBe("its site was removed");
  });
});
