import { expect, test } from "vitest";
import { impatient, startRig } from "./rig.js";

test("copy and paste do not rest on the pasteboard, which reads empty from the background", async () => {
  const { phone, pass } = await startRig("signin");
  const { calls } = await pass("- copyTextFrom: Welcome\n- tapOn: { id: email }\n- pasteText");
  expect(phone.state.signIn.email).toBe("Welcome");
  expect(calls.join()).not.toMatch(/pasteboard/i);
});

test.each([
  ["POST /elements", "Add one"],
  ["GET /source", "Add [o]ne"],
])(
  "a %s that takes too long errors the flow, and the phone is busy until it has come",
  async (route, text) => {
    const { phone, run, driver } = await startRig("counter", {}, { commandTimeoutMs: 500 });
    await driver.inspect();
    const hold = phone.faults.hold(route);
    const { state, message, touchedPhone } = await run(`- tapOn: ${text}`);
    expect([state, touchedPhone, driver.hasUnansweredCommand]).toEqual(["errored", false, true]);
    expect(message).toContain("busy or stuck");
    hold.release();
    await driver.probe();
    expect(driver.hasUnansweredCommand).toBe(false);
  },
);

test("under a video feed, a tap by position still works, and a screenshot errors", async () => {
  const { phone, run, pass } = await startRig("counter", {}, { commandTimeoutMs: 1000 });
  phone.faults.stallSnapshots();
  await pass('- tapOn: { point: "50%,50%" }');
  expect(phone.taps).toHaveLength(1);
  const { state, message } = await run("- takeScreenshot: feed");
  expect([state, message]).toEqual([
    "errored",
    expect.stringContaining("Cannot take a screenshot"),
  ]);
});

test("a point in pixels is refused, not tapped off screen", async () => {
  const { phone, run } = await startRig("counter");
  const { state, message } = await run('- tapOn: { point: "603,1311" }');
  expect([state, message]).toEqual(["failed", expect.stringMatching(/402.*874/)]);
  expect(phone.taps).toEqual([]);
});

test("stale elements and removed tap routes change nothing, as taps are W3C actions at a point", async () => {
  const { phone, pass } = await startRig("counter");
  phone.faults.removeRoute(/wda\/(tap|touch)/);
  await pass("- tapOn: Add one", { beforeCommand: () => phone.faults.staleElements() });
  expect(phone.state.counter.total).toBe(1);
});

test("a route that an upgrade removed errors the flow with WDA's own words", async () => {
  const { phone, run } = await startRig("counter");
  phone.faults.removeRoute("POST /actions");
  const { state, message } = await run("- tapOn: Add one");
  expect([state, message]).toEqual(["errored", expect.stringContaining("unknown command")]);
});

test("an app that crashes fails its flow, which shows the home screen, and the next flow runs", async () => {
  const { phone, run, pass } = await startRig("counter");
  const { state, artifacts } = await run("- tapOn: Add one\n- assertVisible: 'Count: 1'", {
    ...impatient,
    onStep: () => phone.state.foregroundApp === "dev.tapfleet.counter" && phone.faults.crashApp(),
  });
  expect(state).toBe("failed");
  expect(Buffer.from(artifacts[1].data).toString()).toContain('"type": "Icon"');
  await pass("- launchApp\n- tapOn: Add one");
});
