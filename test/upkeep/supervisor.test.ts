import { spawn } from "node:child_process";
import { expect, onTestFinished, test, vi } from "vitest";
import { createAccount } from "../../agent/state/account.js";
import { acquirePhone } from "../../client/index.js";
import { removeDevice } from "../../agent/state/devices.js";
import { ended, flowOf, stateOf, submit } from "../support/flows.js";
import { spawnTapfleet } from "../support/processes.js";
import { byCommand, startLab } from "./rig.js";
import { runwdaFailure } from "./tools.js";

test("go-ios starts WDA, and a replug gets a new tunnel; removing the device ends it all", async () => {
  const lab = await startLab({ launcher: { kind: "go-ios" } });
  const { cable, phone, tools } = lab;
  lab.start();
  await lab.idle();
  expect((await lab.runTask()).state).toBe("succeeded");

  // go-ios stays up, with a tunnel that leads nowhere.
  cable.unplug();
  phone.faults.kill();
  await lab.unwell(/^unplugged/);
  cable.plug();
  expect((await lab.runTask()).state).toBe("succeeded");

  const tunnels = tools.calls.filter(({ words }) => words[2] === "start");
  expect(tunnels.map((call) => call.isRunning)).toEqual([false, true]);
  await removeDevice(lab.stateDir, "phone");
  await expect.poll(() => tools.running()).toEqual([]);
});

test("a WDA that cannot start says why, is retried less and less often, and starts once it can", async () => {
  const lab = await startLab(byCommand);
  const { tools, cable } = lab;
  tools.refusal = runwdaFailure(`no such luck on ${cable.udid}`);
  const jitter = vi.spyOn(Math, "random").mockReturnValue(0.999);
  onTestFinished(() => jitter.mockRestore());
  lab.start({ retryMaxMs: 3_600_000, retryMinMs: 50 });
  await expect.poll(() => tools.calls.length).toBeGreaterThanOrEqual(5);
  expect(tools.calls[4].at - tools.calls[3].at).toBeGreaterThan(400);
  await lab.unwell(
    /^WDA unreachable: its command ended with 1 \(Failed running WDA: no such luck on <id>\)$/,
  );

  // Asking for a restart cuts the back-off short, however long that has grown.
  const retry = () => lab.plane.admin.fleet.restartWda({ device: "phone" });
  tools.refusal = { stderr: "Not authorized for performing UI testing actions.", exit: 65 };
  await retry();
  await lab.unwell(/^UI automation is not allowed/);
  tools.refusal = undefined;
  await retry();
  await lab.idle();
});

test("a launch that waits for a passcode shows that, and is given up and tried again", async () => {
  const lab = await startLab(byCommand);
  lab.tools.refusal = {
    stderr: 'Error Domain=com.apple.dt.deviceprep Code=-3 "Unlock Ada’s iPhone to Continue"',
  };
  lab.start({ startMs: 1000 });
  await lab.unwell(/^locked: unlock the phone with its passcode$/);
  lab.tools.refusal = undefined;
  await lab.idle();
  expect(lab.tools.running()).toHaveLength(1);
});

test("WDA is restarted when it exits, vanishes, wedges or grows slow", async () => {
  const lab = await startLab(byCommand);
  const { phone, tools } = lab;
  lab.start({ probeTimeoutMs: 500, stuckMs: 0, slowMs: 150 });
  const faults = [
    () => tools.running()[0].tell(runwdaFailure("lost connection to testmanagerd")),
    () => phone.faults.kill(),
    () => phone.faults.wedge(),
    () => phone.faults.degrade(60),
  ];
  for (const fault of faults) {
    await expect.poll(() => phone.state.sessionId).not.toBeNull();
    const [launch] = tools.running();
    fault();
    await expect.poll(() => launch.isRunning || !phone.isWdaRunning).toBe(false);
  }
  await lab.idle();
  expect(tools.running()).toHaveLength(1);
});

test("an app that freezes errors its task, and WDA is restarted", async () => {
  const lab = await startLab(byCommand);
  lab.start({ commandTimeoutMs: 1000, probeTimeoutMs: 500, stuckMs: 0 });
  await lab.idle();
  const { faults } = lab.phone;
  const frozen = lab.phone.nextRequest("POST /wda/apps/launch").then(() => faults.freezeApp());
  expect((await lab.runTask()).state).toBe("errored");
  await expect.poll(() => lab.tools.launches().length).toBeGreaterThan(1);
  (await frozen)();
  await lab.idle();
});

test("a restart from the server waits for the running task, happens once, and is audited", async () => {
  const lab = await startLab(byCommand);
  const { phone, tools, plane } = lab;
  const agent = lab.start({ stuckMs: 0 });
  await lab.idle();
  const events = async () =>
    (await plane.admin.events.listEvents({})).events.filter(({ type }) => type.includes("wda"));
  const heartbeats = async (count: number) => {
    const beat = async () => (await plane.sql("host_reports").first()).beat as number;
    await expect.poll(beat).toBeGreaterThan((await beat()) + count);
  };
  let hold = phone.faults.hold("POST /actions");
  let taskId = await submit(plane.admin);
  await hold.reached;

  await plane.admin.fleet.restartWda({ device: "phone", reason: "sluggish" });
  await heartbeats(3);
  expect(tools.launches()).toMatchObject([{ isRunning: true }]);
  hold.release();

  expect((await ended(plane.admin, taskId)).state).toBe("succeeded");
  await expect
    .poll(events)
    .toMatchObject([
      { type: "device.wda_restart_requested", reason: "sluggish" },
      { type: "device.wda_restarted" },
    ]);
  hold = phone.faults.hold("POST /actions");
  taskId = await submit(plane.admin);
  await hold.reached;
  // Draining, too, leaves WDA alone until the task is over.
  const drained = agent.drain();
  await heartbeats(3);
  hold.release();
  await drained;
  expect(await stateOf(plane.admin, taskId)).toBe("succeeded");
  await expect
    .poll(() => tools.launches())
    .toMatchObject([{ isRunning: false }, { isRunning: false }]);
});

test("a WDA that someone else started is left alone, and replaced only once it is gone", async () => {
  const lab = await startLab(byCommand);
  lab.phone.faults.restart();
  lab.start();
  await lab.idle();
  expect((await lab.runTask()).state).toBe("succeeded");
  expect(lab.tools.calls).toEqual([]);
  await expect(lab.plane.admin.fleet.restartWda({ device: "phone" })).rejects.toThrow(
    "no agent started",
  );
  lab.phone.faults.kill();
  await expect.poll(() => lab.tools.running()).toHaveLength(1);
});

test("a phone that keeps failing tasks gets none until it probes healthy", async () => {
  const lab = await startLab();
  const { phone, plane } = lab;
  lab.start();
  await lab.idle();
  const failThrice = async (request = {}) => {
    for (let count = 0; count < 3; count++)
      expect((await lab.runTask(request)).state).toBe("errored");
  };

  // The flow's own fault costs the phone nothing.
  await failThrice({ flows: [await flowOf("- launchApp: com.example.absent")] });
  expect((await lab.runTask()).state).toBe("succeeded");

  const unlock = phone.faults.lock({ passcode: true });
  await failThrice();
  await lab.unwell(/^locked: its tasks keep failing/);
  const waiting = await submit(plane.admin);
  const recover = phone.faults.staleApp();
  unlock();
  await lab.unwell(/its screen cannot be read/);
  expect(await stateOf(plane.admin, waiting)).toBe("queued");
  recover();
  expect((await ended(plane.admin, waiting)).state).toBe("succeeded");

  for (let count = 0; count < 3; count++) void phone.faults.dropRequest("POST /actions");
  await failThrice();
  await lab.unwell(/the phone is resting/);
});

test("WDA is restarted once when resets keep failing", async () => {
  const lab = await startLab(byCommand);
  lab.start();
  await lab.idle();
  const held = await acquirePhone(lab.plane.admin);
  await held.touch();
  for (let count = 0; count < 3; count++) void lab.phone.faults.dropRequest("POST /wda/homescreen");
  await held.release();
  await expect.poll(() => lab.tools.launches()).toHaveLength(2);
  await lab.idle();
});

test("an agent that is killed leaves no program behind, and ends no stranger's", async () => {
  const lab = await startLab(byCommand);
  const { tools, stateDir, usb } = lab;
  await createAccount(`${stateDir}/account.json`, { username: "ada", password: "correct horse" });
  tools.refusal = {};
  const stranger = spawn("start-wda", [lab.cable.udid]);
  onTestFinished(() => void stranger.kill());
  await expect.poll(() => tools.running()).toHaveLength(1);
  tools.refusal = undefined;
  const agent = spawnTapfleet(["agent", "run"], { env: { ...lab.env, ...usb.env, ...tools.env } });
  await lab.idle();

  // To the server and to the agent, this is what a host that sleeps looks like.
  agent.signal("SIGSTOP");
  await lab.plane.restart();
  lab.plane.jump(3_600_000);
  lab.cable.unplug();
  lab.cable.plug();
  agent.signal("SIGCONT");
  expect((await lab.runTask()).state).toBe("succeeded");

  await agent.kill("SIGKILL");
  await expect.poll(() => tools.running()).toEqual([tools.calls[0]]);
});
