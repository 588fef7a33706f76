import { expect, test } from "vitest";
import { parseJoinString } from "../../core/join-string.js";
import { digestOf } from "../../core/secrets.js";
import { ErrorReason } from "../../gen/tapfleet/v1/error_pb.js";
import { EnrollmentMethod, Lifecycle, TokenStatus } from "../../gen/tapfleet/v1/fleet_pb.js";
import { enroll, newSite, outcome, present, refusal } from "../access/rig.js";
import { startControlPlane } from "../support/control-plane.js";
import { onChosenDatabase } from "../support/databases.js";
import { newInstance } from "../support/scripted-host.js";

onChosenDatabase((dialect) => {
  test("a token makes one host, which can ask again until it is revoked", async () => {
    const plane = await startControlPlane(dialect);
    const agent = plane.as();
    const site = await newSite(plane, "lab");
    const [token, unused] = [await plane.enrollmentToken({ site }), await plane.enrollmentToken()];
    const host = await enroll(agent, { token });
    expect(host).toMatchObject({ site: { id: site }, enrollmentMethod: EnrollmentMethod.TOKEN });
    const stored = await plane.sql("credentials").where("host_id", host.id).pluck("digest");
    expect(stored).toEqual([digestOf(host.secret)]);

    const otherSecret = newInstance();
    otherSecret.request.instanceId = host.request.instanceId;
    expect(await outcome(enroll(agent, { token }))).toBe("already_exists");
    expect(await outcome(enroll(agent, { token }, otherSecret))).toBe("already_exists");
    // A refusal spends nothing, so this token can still expire.
    expect(await outcome(enroll(agent, { token: unused }, otherSecret))).toBe("already_exists");

    plane.jump(15 * 60_000);
    expect((await refusal(enroll(agent, { token: unused }))).message).toMatch(/has expired/);
    const instance = { secret: host.secret, request: host.request };
    expect((await enroll(agent, { token }, instance)).id).toBe(host.id);

    await plane.admin.fleet.unpairHost({ host: host.id });
    for (const again of [token, await plane.enrollmentToken({ host: host.id })]) {
      const { reason } = await refusal(enroll(agent, { token: again }, instance));
      expect(reason).toBe(ErrorReason.CREDENTIAL_REVOKED);
    }
    expect(await plane.sql("hosts").pluck("lifecycle")).toEqual(["unpaired"]);
  });

  test("fifty racing enrollments on one token make one host", async () => {
    const plane = await startControlPlane(dialect);
    const agents = [plane.as(), dialect === "postgres" ? (await plane.replica()).as() : plane.as()];
    const fifty = <T>(call: (agent: (typeof agents)[0]) => Promise<T>) =>
      Promise.all(Array.from({ length: 50 }, (_, index) => call(present(agents[index % 2]))));

    const token = await plane.enrollmentToken();
    const outcomes = await fifty((agent) => outcome(enroll(agent, { token })));
    expect(outcomes.filter((code) => code !== "already_exists")).toEqual(["ok"]);

    const [second, instance] = [await plane.enrollmentToken(), newInstance()];
    const repeats = await fifty((agent) => enroll(agent, { token: second }, instance));
    expect(new Set(repeats.map(({ id }) => id)).size).toBe(1);
    expect(await plane.sql("hosts")).toHaveLength(2);
    expect(await plane.sql("credentials").whereNotNull("host_id")).toHaveLength(2);
  });

  test("a restart revives no listed token", async () => {
    const [used, revoked, late, delisted] = ["a", "b", "c", "d"].map((letter) => letter.repeat(20));
    const listing = (...entries: unknown[]) => ({
      CLOUD_ENROLLMENT_TOKENS_JSON: JSON.stringify(entries),
    });
    const kept = [{ token: used, site: "lab" }, revoked, late];
    const plane = await startControlPlane(dialect, listing(...kept, delisted));
    const problem = async (token?: string) =>
      (await refusal(enroll(plane.as(), { token }))).message;
    expect((await enroll(plane.as(), { token: used })).site?.name).toBe("lab");
    const { id } = await plane
      .sql("enrollment_tokens")
      .where("digest", digestOf(present(revoked)))
      .first();
    await plane.admin.fleet.revokeEnrollmentToken({ tokenId: id });

    plane.jump(6 * 86_400_000);
    await plane.restart(listing(...kept));
    expect(await problem(used)).toMatch(/already enrolled a host/);
    expect(await problem(revoked)).toMatch(/was revoked/);
    expect(await problem(delisted)).toMatch(/was revoked/);
    plane.jump(86_400_000);
    expect(await problem(late)).toMatch(/has expired/);
  });

  test("a pre-provisioned host shows its token, which can be revoked and made again", async () => {
    const plane = await startControlPlane(dialect);
    const { fleet } = plane.admin;
    const agent = plane.as();
    const machine = digestOf("the right machine");
    const made = await fleet.provisionHost({ name: "rack", expectedMachine: machine });
    const host = present(made.host).id;
    const first = parseJoinString("join", made.joinString).token;
    expect(await fleet.getHost({ host })).toMatchObject({
      host: { lifecycle: Lifecycle.PENDING, epochId: "" },
      token: { status: TokenStatus.UNUSED, expiresAt: present(made.token).expiresAt },
    });
    await fleet.revokeEnrollmentToken({ tokenId: present(made.token).id });
    expect((await fleet.getHost({ host })).token?.status).toBe(TokenStatus.REVOKED);

    const [second, token] = [
      await plane.enrollmentToken({ host }),
      await plane.enrollmentToken({ host }),
    ];
    for (const old of [first, second]) {
      expect(await outcome(enroll(agent, { token: old, machine }))).toBe("unauthenticated");
    }
    expect(await outcome(enroll(agent, { token }))).toBe("permission_denied");
    expect(await enroll(agent, { token, machine })).toMatchObject({
      id: host,
      name: "rack",
      lifecycle: Lifecycle.ACTIVE,
      enrollmentMethod: EnrollmentMethod.PRE_PROVISIONED,
    });
  });
});
