import { readdir, rm, stat, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { toJson } from "@bufbuild/protobuf";
import { expect, test } from "vitest";
import { FlowSchema } from "../../gen/tapfleet/v1/flow_pb.js";
import { readServerSettings } from "../../server/index.js";
import { bearer, jsonOutcome, outcome, postJson } from "../access/rig.js";
import { type ControlPlane, startControlPlane } from "../support/control-plane.js";
import { freshStorage, onChosenDatabase, onPostgres, scratchFolder } from "../support/databases.js";
import { countOnce, stateOf, submit, taskOf } from "../support/flows.js";
import { tapfleet } from "../support/processes.js";
import { ScriptedHost } from "../support/scripted-host.js";
import { filesHolding, keyFileOf, secrets, storedKeyOf } from "./rig.js";

const given = { CLOUD_SECRETS_KEY: "ab".repeat(32) };
const another = { CLOUD_SECRETS_KEY: "cd".repeat(32) };
const unset = { CLOUD_SECRETS_KEY: "" };
const admin = { CLOUD_ADMIN_TOKEN: "an-administrator-key" };

async function secretsSentBy(plane: ControlPlane) {
  await expect.poll(() => outcome(plane.admin.access.getCaller({}))).toBe("ok");
  return (await (await ScriptedHost.join(plane)).claim()).secrets;
}

onChosenDatabase((dialect) => {
  test("with its key missing, damaged or wrong, a server says so and changes nothing", async () => {
    const plane = await startControlPlane(dialect);
    await submit(plane.admin, { secrets, wait: true });
    const [file, key] = [await keyFileOf(plane), await storedKeyOf(plane)];
    expect((await stat(file)).mode & 0o777).toBe(0o600);
    const missing = `${file}, is missing or damaged; put it back. Unfinished runs need that key`;

    await writeFile(file, another.CLOUD_SECRETS_KEY);
    await expect(plane.restart()).rejects.toThrow(missing);
    await rm(file);
    await expect(plane.restart()).rejects.toThrow(missing);
    await expect(plane.restart(another)).rejects.toThrow(`or set it to the text of ${file}`);
    expect(await readdir(dirname(file))).toEqual([]);

    await plane.restart({ CLOUD_SECRETS_KEY: key });
    expect(await secretsSentBy(plane)).toEqual(secrets);
  });

  test("a key from the settings is stored nowhere, and can be changed once no run needs it", async () => {
    const plane = await startControlPlane(dialect, given);
    const taskId = await submit(plane.admin, { secrets, wait: true });
    expect(filesHolding(plane.settings.dataDir, given.CLOUD_SECRETS_KEY)).toEqual([]);

    await expect(plane.restart(unset)).rejects.toThrow(/given as CLOUD_SECRETS_KEY; set it here/);
    await expect(plane.restart(another)).rejects.toThrow(/give it the value that it had/);
    await plane.restart(given);
    await expect.poll(() => outcome(plane.admin.tasks.cancelTask({ taskId }))).toBe("ok");

    await plane.restart(another);
    await expect.poll(() => outcome(submit(plane.admin, { secrets, wait: true }))).toBe("ok");
    expect(await secretsSentBy(plane)).toEqual(secrets);
  });
});

test("giving up a lost key cancels only the runs that needed it, and names them", async () => {
  const plane = await startControlPlane("sqlite");
  const needing = await submit(plane.admin, { secrets, wait: true });
  const other = await submit(plane.admin, { wait: true });
  const { runId } = await taskOf(plane.admin, needing);
  await rm(await keyFileOf(plane));
  await expect(plane.restart()).rejects.toThrow("`tapfleet recover secrets-key`");

  const recover = () => tapfleet(["recover", "secrets-key", "--data-dir", plane.settings.dataDir]);
  expect(await recover()).toMatchObject({ code: 0, stdout: `Cancelled ${runId}.\n` });
  await plane.restart();

  await expect.poll(() => stateOf(plane.admin, other)).toBe("queued");
  expect(await taskOf(plane.admin, needing)).toMatchObject({
    state: "cancelled",
    message: expect.stringMatching(/key to its secrets was lost/),
  });
  await plane.admin.tasks.cancelTask({ taskId: other });
  const host = await ScriptedHost.join(plane);
  await plane.admin.tasks.retryRun({ runId, secrets });
  expect((await host.claim()).secrets).toEqual(secrets);
});

test("a malformed key is refused without being repeated", () => {
  expect(() => readServerSettings({ env: { CLOUD_SECRETS_KEY: "hunter2" } })).toThrow(
    /^CLOUD_SECRETS_KEY: must be 64 hexadecimal digits; make them with `openssl rand -hex 32`$/,
  );
});

onPostgres(() => {
  const sharedStorage = async () => ({
    ...(await freshStorage("postgres")),
    ...admin,
    CLOUD_ARTIFACT_DIR: await scratchFolder(),
  });
  const startOn = async (env: Record<string, string>) =>
    startControlPlane("sqlite", { ...env, CLOUD_DATA_DIR: await scratchFolder() });

  test("replicas that start together share a key with no set-up", async () => {
    const env = await sharedStorage();
    const [one, other] = await Promise.all([startOn(env), startOn(env)]);

    await submit(one.admin, { secrets, wait: true });

    expect(await secretsSentBy(other)).toEqual(secrets);
  });

  test("a replica with another key is refused, even before there are secrets", async () => {
    const one = await startControlPlane("postgres", given);

    for (const key of [another, unset])
      await expect(one.replica(key)).rejects.toThrow(/Another server is using that key/);

    await submit(one.admin, { secrets, wait: true });
    expect(await secretsSentBy(await one.replica())).toEqual(secrets);
  });

  test("a server whose key was replaced while it seemed gone neither stores secrets nor spoils a task", async () => {
    const stale = await startControlPlane("postgres", given);
    const host = await ScriptedHost.join(stale);
    await stale.sql("servers").delete();
    const current = await stale.replica(another);
    await submit(current.admin, { secrets });

    // In JSON, since the typed client would go on trying.
    const call = (method: string, body: object, token: string) =>
      jsonOutcome(postJson(stale.url, method, body, bearer(token)));
    const flows = [toJson(FlowSchema, countOnce)];
    const claims = [{ claimId: "a-first-claim", deviceId: host.deviceId }];
    expect([
      await call("TaskService/SubmitRun", { flows, secrets }, stale.adminToken),
      await call("HostService/Claim", { processNumber: host.processNumber, claims }, host.secret),
      (await fetch(`${stale.url}/readyz`)).status,
    ]).toEqual(["unavailable", "unavailable", 503]);
    await stale.stop();

    host.client = current.as(host.secret);
    expect((await host.claim()).secrets).toEqual(secrets);
  });
});
