import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Role } from "../../gen/tapfleet/v1/access_service_pb.js";
import { briskTiming, startControlPlane } from "../support/control-plane.js";
import { onChosenDatabase, onPostgres } from "../support/databases.js";
import { stateOf, submit } from "../support/flows.js";
import { ScriptedHost } from "../support/scripted-host.js";
import { enroll, follow, outcome, present, queueBehind, refusal, withKey } from "./rig.js";

const password = "correct horse";
const administrator = { role: Role.TENANT_ADMIN };
const operator = { role: Role.SITE_OPERATOR, allSites: true };

async function startWithUser(...args: Parameters<typeof startControlPlane>) {
  const plane = await startControlPlane(...args);
  await plane.admin.access.createUser({ name: "tester", password, access: administrator });
  const anonymous = plane.as();
  const signIn = async (given = password, username = "tester") =>
    plane.as((await anonymous.access.login({ username, password: given })).token);
  return { plane, signIn };
}

test("a user signs in, changes their password and signs out", async () => {
  const { plane, signIn } = await startWithUser("sqlite");
  const [here, elsewhere] = [await signIn(), await signIn()];
  const wrong = await refusal(signIn("wrong horse"));
  expect(wrong.code).toBe("unauthenticated");
  expect((await refusal(signIn(password, "nobody"))).message).toBe(wrong.message);

  const change = (oldPassword: string, newPassword: string) =>
    outcome(here.access.changePassword({ oldPassword, newPassword }));
  expect(await change(password, "short")).toBe("invalid_argument");
  expect(await change("wrong horse", "battery staple")).toBe("unauthenticated");
  expect(await change(password, "battery staple")).toBe("ok");
  expect(await outcome(elsewhere.access.getCaller({}))).toBe("unauthenticated");
  expect(await outcome(signIn())).toBe("unauthenticated");
  await here.access.logout({});
  expect(await outcome(here.access.getCaller({}))).toBe("unauthenticated");

  const later = await signIn("battery staple");
  plane.jump(plane.settings.loginTtlMs);
  expect((await refusal(later.access.getCaller({}))).message).toMatch(/expired.*tapfleet login/);
});

onChosenDatabase((dialect) => {
  test("a new administrator's key ends the one before it, and no other", async () => {
    const plane = await startControlPlane(dialect);
    const other = await withKey(plane, { access: administrator });
    const [inFile, inSettings] = ["a-new-key-in-the-file", "a-new-key-in-the-settings"];
    const tryAll = () =>
      Promise.all(
        [plane.admin, plane.as(inFile), plane.as(inSettings), other].map((client) =>
          outcome(client.access.getCaller({})),
        ),
      );

    await writeFile(join(plane.settings.dataDir, "admin-token"), inFile);
    await plane.restart();
    await expect.poll(tryAll).toEqual(["unauthenticated", "ok", "unauthenticated", "ok"]);
    await plane.restart({ CLOUD_ADMIN_TOKEN: inSettings });
    await expect.poll(tryAll).toEqual(["unauthenticated", "unauthenticated", "ok", "ok"]);
  });

  test("wrong passwords are throttled, also when they come at once", async () => {
    const { plane, signIn } = await startWithUser(dialect);
    // Each try costs a slow hash, so seven of the ten are only counted.
    await refusal(signIn("a guess"));
    await plane.sql("throttles").increment("count", 7);
    const tries = await Promise.all(Array.from({ length: 8 }, () => outcome(signIn("a guess"))));
    expect(tries.filter((code) => code === "unauthenticated")).toHaveLength(2);
    expect(await outcome(signIn())).toBe("resource_exhausted");
    plane.jump(15 * 60_000);
    expect(await outcome(signIn())).toBe("ok");
  });

  test("disabling a user ends their calls, streams, tasks and tokens", async () => {
    const { plane, signIn } = await startWithUser(dialect, briskTiming);
    const user = await signIn();
    const taskId = await submit(user, { wait: true });
    const { token } = await user.fleet.createEnrollmentToken({});
    const { runId } = present((await user.tasks.getTask({ taskId })).task);
    const events = await follow((signal) => user.events.watchEvents({}, { signal }));
    const self = user.access.updateUser({ user: "tester", disabled: true });
    expect(await outcome(self)).toBe("failed_precondition");

    await plane.admin.access.updateUser({ user: "tester", disabled: true });
    expect(await outcome(user.tasks.getRun({ runId }))).toBe("unauthenticated");
    await expect.poll(() => events.error?.code).toBe("unauthenticated");
    expect(await outcome(signIn())).toBe("unauthenticated");
    expect(await stateOf(plane.admin, taskId)).toBe("cancelled");
    expect(await plane.eventTypes({ subjectId: present(token).id })).toContain("token.revoked");

    await plane.admin.access.updateUser({ user: "tester", disabled: false });
    expect(await outcome(user.access.getCaller({}))).toBe("unauthenticated");
    const back = await signIn();
    const stream = await follow((signal) => back.events.watchEvents({}, { signal }));
    await plane.admin.access.updateUser({ user: "tester", access: { role: Role.VIEWER } });
    expect(await outcome(back.access.listUsers({}))).toBe("permission_denied");
    await expect.poll(() => stream.error?.message).toMatch(/access has changed/);
  });

  test("a key expires, and can be revoked", async () => {
    const plane = await startControlPlane(dialect, briskTiming);
    const brief = await withKey(plane, { access: operator, ttl: { seconds: 3600n } });
    const other = await withKey(plane, { access: operator });
    const [first, second] = await Promise.all(
      [brief, other].map((key) => follow((signal) => key.events.watchEvents({}, { signal }))),
    );
    plane.jump(3_600_000);
    expect((await refusal(brief.access.getCaller({}))).message).toMatch(/expired/);
    await expect.poll(() => present(first).error?.code).toBe("unauthenticated");
    expect(present(second).error).toBeUndefined();

    await plane.admin.access.revokeApiKey({ key: other.id });
    expect((await refusal(other.access.getCaller({}))).message).toMatch(/revoked/);
    await expect.poll(() => present(second).error?.code).toBe("unauthenticated");
  });

  test("a key is held to its selector and to its number of phones", async () => {
    const plane = await startControlPlane(dialect);
    const labels = { team: "qa" };
    const phones = ["other", { name: "a", labels }, { name: "b", labels }];
    const host = await ScriptedHost.join(plane, { phones });
    const [other, a, b] = host.deviceIds;
    const key = await withKey(plane, { access: operator, selector: { labels }, maxDevices: 1 });
    expect(await outcome(submit(key, { selector: { device: other } }))).toBe("not_found");

    await submit(key);
    await submit(key);
    expect(await host.tryClaim(other)).toBeUndefined();
    const { attemptId } = await host.claim(a);
    expect(await host.tryClaim(b)).toBeUndefined();
    await host.report(attemptId);
    await host.claim(b);
  });
});

onPostgres(() => {
  test("two hosts that claim at once do not take a key past its limit", async () => {
    const plane = await startControlPlane("postgres");
    const [one, two] = [await ScriptedHost.join(plane), await ScriptedHost.join(plane)];
    const key = await withKey(plane, { access: operator, maxDevices: 1 });
    const first = await submit(key);
    await submit(key);
    // The first claim has counted what the key holds, and has yet to write its lease.
    await queueBehind(
      plane,
      ["tasks", first],
      () => one.tryClaim(),
      () => two.tryClaim(),
    );
    expect((await plane.admin.fleet.listLeases({})).leases).toHaveLength(1);
  });

  test("a revocation also ends what its key was doing at that moment", async () => {
    const plane = await startControlPlane("postgres");
    const host = await ScriptedHost.join(plane);
    const key = await withKey(plane, { access: administrator });
    const outcomes = await queueBehind(
      plane,
      ["hosts", host.id],
      () => key.fleet.createEnrollmentToken({ host: host.id }),
      () => submit(key, { selector: { host: host.id } }),
      () => plane.admin.access.revokeApiKey({ key: key.id }),
    );
    expect(outcomes).toEqual(["ok", "ok", "ok"]);
    expect(await plane.sql("enrollment_tokens").where({ used_at: null, revoked_at: null })).toEqual(
      [],
    );
    expect(await host.tryClaim()).toBeUndefined();
  });

  test("a call that was authenticated just before its key's revocation writes nothing", async () => {
    const plane = await startControlPlane("postgres");
    const key = await withKey(plane, { access: administrator });
    const { id } = await plane.sql("credentials").where("principal_id", key.id).first();
    const outcomes = await queueBehind(
      plane,
      ["credentials", id],
      () => plane.admin.access.revokeApiKey({ key: key.id }),
      () => key.access.createApiKey({ name: "heir", access: administrator }),
      () => enroll(key, { site: "default" }),
    );
    expect(outcomes).toEqual(["ok", "aborted", "aborted"]);
  });
});
