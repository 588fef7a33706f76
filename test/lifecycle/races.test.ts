import { randomUUID } from "node:crypto";
import { expect, test } from "vitest";
import { parseJoinString } from "../../core/join-string.js";
import { enroll, newSite, outcome, present, queueBehind, withTenant } from "../access/rig.js";
import { type ControlPlane, startControlPlane } from "../support/control-plane.js";
import { onPostgres } from "../support/databases.js";
import { submit } from "../support/flows.js";
import { newInstance, ScriptedHost } from "../support/scripted-host.js";

/** Each query finds the rows that break a guarantee. */
const breaches = {
  "a secret of a host that is gone": `
    select credentials.id from credentials join hosts on hosts.id = host_id
    where revoked_at is null and epoch_id is null`,
  "a host without exactly one secret in use": `
    select id from hosts where epoch_id is not null and 1 <>
      (select count(*) from credentials where host_id = hosts.id and revoked_at is null and pending = 0)`,
  "an open epoch that is not the present one, or the reverse": `
    select id from (select id from epochs where ended_at is null) open
    full join (select epoch_id as id from hosts union all select epoch_id from devices) present using (id)
    where (open.id is null) <> (present.id is null)`,
  "a lease outside its device's epoch, or on a suspended host": `
    select leases.id from leases join devices on devices.id = device_id join hosts on hosts.id = leases.host_id
    where ended_at is null
      and (leases.epoch_id is distinct from devices.epoch_id or hosts.lifecycle <> 'active')`,
  "a device that did not follow its host": `
    select devices.id from devices join hosts on hosts.id = host_id
    where devices.epoch_id is not null and (hosts.epoch_id is null or hosts.site_id <> devices.site_id)`,
  "work done in another tenant": `
    select attempts.id from attempts join epochs on epochs.id = epoch_id
    where epochs.tenant_id <> attempts.tenant_id`,
  "a host in a removed site": `
    select hosts.id from hosts join sites on sites.id = site_id
    where removed_at is not null and lifecycle not in ('unpaired', 'retired')`,
};

async function expectNoBreach(plane: ControlPlane, when: string) {
  for (const [breach, query] of Object.entries(breaches)) {
    expect.soft((await plane.sql.raw(query)).rows, `${breach}, after ${when}`).toEqual([]);
  }
}

onPostgres(() => {
  test("redeem, unpair, transfer, rotation, submit and claim keep the guarantees in any order", async () => {
    const plane = await startControlPlane("postgres", { CLOUD_POLL: "1s" });
    const { admin } = plane;
    const agent = plane.as();
    const { siteId } = await withTenant(plane, "other");
    const prepare = async () => {
      const host = await ScriptedHost.join(plane, { name: randomUUID() });
      const [token, next] = [await plane.enrollmentToken({ host: host.id }), newInstance()];
      const selector = { device: host.deviceId };
      await host.client.enrollment.rotateSecret(next.request);
      await submit(admin, { selector });
      const steps = {
        redeem: () => enroll(agent, { token }),
        unpair: () => admin.fleet.unpairHost({ host: host.id }),
        transfer: () => admin.fleet.transferHost({ host: host.id, site: siteId }),
        rotate: () => agent.enrollment.getEnrollment({}, { token: next.secret }),
        submit: () => submit(admin, { selector }),
        claim: () => host.claim(),
      };
      return { host, steps };
    };

    /** What the first step makes the second fail with. */
    const refused: Record<string, Record<string, string>> = {
      redeem: { rotate: "aborted", claim: "aborted" },
      unpair: {
        redeem: "unauthenticated",
        transfer: "failed_precondition",
        rotate: "unauthenticated",
        submit: "failed_precondition",
        claim: "unauthenticated",
      },
      transfer: {
        redeem: "unauthenticated",
        rotate: "aborted",
        submit: "failed_precondition",
        claim: "aborted",
      },
    };
    const names = ["redeem", "unpair", "transfer", "rotate", "submit", "claim"] as const;
    for (const first of names) {
      for (const second of names.filter((name) => name !== first)) {
        const { host, steps } = await prepare();
        const when = `${first} then ${second}`;
        const outcomes = await queueBehind(plane, ["hosts", host.id], steps[first], steps[second]);
        const expected = refused[first]?.[second] ?? "ok";
        expect.soft(outcomes, when).toEqual(["ok", expected]);
        await expectNoBreach(plane, when);

        const row = await plane.sql("hosts").where("id", host.id).first();
        const [hasMoved, isGone] = [row.site_id === siteId, row.lifecycle === "unpaired"];
        const queued = await plane.sql("queue").whereLike("anchor", `%${host.deviceId}`);
        expect.soft(row.rotation_required === 1, when).toBe(hasMoved);
        expect.soft(hasMoved || isGone ? queued : [], when).toEqual([]);
      }
    }
  });

  test("a site's removal, or a token's revocation, races an enrollment cleanly", async () => {
    const plane = await startControlPlane("postgres");
    const { access, fleet } = plane.admin;
    const agent = plane.as();
    for (const isEnrollmentFirst of [true, false]) {
      const race = (row: [string, string], arrive: () => Promise<unknown>, end: typeof arrive) =>
        queueBehind(plane, row, ...(isEnrollmentFirst ? [arrive, end] : [end, arrive]));
      const loses = (code: string) => ["ok", isEnrollmentFirst ? "failed_precondition" : code];

      const site = await newSite(plane, `site ${isEnrollmentFirst}`);
      const forSite = await plane.enrollmentToken({ site });
      const removal = () => access.removeSite({ site });
      expect(await race(["sites", site], () => enroll(agent, { token: forSite }), removal)).toEqual(
        loses("not_found"),
      );

      const issued = await fleet.createEnrollmentToken({});
      const [tokenId, { token }] = [
        present(issued.token).id,
        parseJoinString("join", issued.joinString),
      ];
      const revocation = () => fleet.revokeEnrollmentToken({ tokenId });
      expect(
        await race(["enrollment_tokens", tokenId], () => enroll(agent, { token }), revocation),
      ).toEqual(loses("unauthenticated"));
    }
    await expectNoBreach(plane, "removals");
  });

  test("an owner's change that waits behind a transfer no longer finds the host", async () => {
    const plane = await startControlPlane("postgres");
    const giver = await withTenant(plane, "giver");
    const host = await ScriptedHost.join(plane, { site: giver.siteId });
    const outcomes = await queueBehind(
      plane,
      ["hosts", host.id],
      () => plane.admin.fleet.transferHost({ host: host.id, site: "default" }),
      () => giver.fleet.createEnrollmentToken({ host: host.id }),
      () => giver.fleet.retireDevice({ device: host.deviceId }),
    );
    expect(outcomes).toEqual(["ok", "not_found", "not_found"]);
    expect(await outcome(host.heartbeat())).toBe("ok");
  });
});
