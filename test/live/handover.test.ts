import { join } from "node:path";
import { expect, test } from "vitest";
import { createAccount } from "../../agent/state/account.js";
import { acquirePhone } from "../../client/index.js";
import { idleDevices, startAgent, untilIdle } from "../support/agent.js";
import { ended, submit } from "../support/flows.js";
import { spawnTapfleet } from "../support/processes.js";
import { countOf, prepareFleet, startFleet } from "./rig.js";

const clean = {
  runningApps: [],
  foregroundApp: "com.apple.springboard",
  orientation: "portrait",
  location: undefined,
  alert: undefined,
  locked: false,
};

test("after a session the phone is reset, and is not idle until then", async () => {
  const { admin, phone, wda } = await startFleet();
  const held = await acquirePhone(admin);
  await wda(held.id, "POST", "/session/current/wda/apps/launch", { bundleId: "dev.tapfleet.list" });
  await held.run(`
- openLink: https://example.com
- launchApp: dev.tapfleet.lab
- tapOn: Ask permission
- setLocation: { latitude: 1, longitude: 2 }
- setOrientation: LANDSCAPE_LEFT`);
  phone.openApp("dev.tapfleet.counter");
  const before = phone.state;
  expect(before.runningApps).toHaveLength(4);

  const hold = phone.faults.hold("POST /wda/homescreen");
  await held.release();
  await hold.reached;
  expect(await idleDevices(admin)).toEqual([]);
  hold.release();
  await untilIdle(admin, 1);
  expect(phone.state).toMatchObject({ ...clean, lab: { events: ["permission:Don’t Allow"] } });
  expect(phone.state.sessionId).not.toBe(before.sessionId);
});

test("a reset that fails keeps the phone out of use until one succeeds", async () => {
  const { admin, phone } = await startFleet();
  const held = await acquirePhone(admin);
  await held.run("- launchApp: dev.tapfleet.counter\n- pressKey: Lock");
  void phone.faults.dropRequest("POST /wda/apps/terminate");
  await held.release();
  await phone.waitForRequest("POST /wda/homescreen");
  await untilIdle(admin, 1);
  expect(phone.state).toMatchObject(clean);
});

test("one caller's tasks follow each other untouched; another caller or a session gets a reset phone", async () => {
  const { admin, phone, caller } = await startFleet();
  const resets = () => countOf(phone, "POST /wda/homescreen");
  await ended(admin, await submit(admin));
  await ended(admin, await submit(admin));
  expect(resets()).toBe(0);

  const other = await caller("other");
  expect(await ended(other, await submit(other))).toMatchObject({ state: "succeeded" });
  expect(resets()).toBe(1);
  await (await acquirePhone(other)).screen();
  expect(resets()).toBe(2);
  expect(phone.state).toMatchObject(clean);
});

test("an agent that was killed in mid-session resets the phone at its next start", async () => {
  const { admin, phone, stateDir, agentEnv } = await prepareFleet();
  await createAccount(join(stateDir, "account.json"), {
    username: "lab",
    password: "lab-password",
  });
  const agent = spawnTapfleet(["agent", "run"], { env: agentEnv });
  await untilIdle(admin, 1);
  await (await acquirePhone(admin)).run("- launchApp: dev.tapfleet.signin\n- pressKey: Home");
  await agent.kill("SIGKILL");
  expect(phone.state.runningApps).toEqual(["dev.tapfleet.signin"]);

  startAgent(agentEnv);
  await untilIdle(admin, 1);
  expect(phone.state).toMatchObject(clean);
});
