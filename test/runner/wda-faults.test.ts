import { expect, test } from "vitest";
import { countLost } from "../../agent/runner/commands/typing-check.js";
import { impatient, startRig } from "../runner/rig.js";

const typeEmail = "- tapOn: { id: email }\n- inputText: ${EMAIL}\n- tapOn: { id: submit }";
const secrets = { EMAIL: "lovelace@example.com" };

test.each([0, 4])(
  "a character dropped at %i errors the flow, which types and tells no more",
  async (index) => {
    const { phone, run } = await startRig("signin");
    phone.faults.dropCharacter(index);
    const { state, message, calls } = await run(typeEmail, { secrets });
    expect([state, message]).toEqual(["errored", expect.stringContaining("dropped 1 of the 20")]);
    expect(message).not.toContain("example");
    expect(calls.filter((call) => /keys|actions/.test(call))).toEqual([
      "POST /actions",
      "POST /wda/keys",
    ]);
  },
);

test("text that is added to a field, or replaces its text, is read back too", async () => {
  const { phone, run, pass } = await startRig("signin");
  await pass(
    "- tapOn: { id: email }\n- inputText: first\n- inputText: héllo 👋 你好\n- eraseText\n- inputText: again",
  );
  await pass("- tapOn: { id: password }\n- inputText: correct-horse");
  phone.faults.dropCharacter();
  expect((await run("- tapOn: { id: email }\n- inputText: second")).state).toBe("errored");
});

test.each([
  ["hello world", "hllo wrld", 2],
  ["4111111111111234", "411111111111234", 1],
  ["toolongforit", "toolong", 0],
  ["555-0100", "5550100", 0],
  ["5550100", "(555) 010-0", 0],
  ["ab12345", "12345", 0],
  ["00750", "750", 0],
  ["josé luis", "jos luis", 0],
  ["hello", "Hello", 0],
  ["teh cat", "the cat", 0],
  ["123456", "6", 0],
  ["hello", "", 0],
])("%j arriving as %j has lost %i, as apps change text on purpose", (typed, arrived, lost) => {
  expect(countLost(typed, arrived)).toBe(lost);
});

test("typing that stops part-way errors the flow, and is not sent again", async () => {
  const { phone, run } = await startRig("signin");
  phone.faults.interruptTyping(3);
  const { state, message, calls } = await run(typeEmail, { secrets });
  expect([state, message]).toEqual([
    "errored",
    expect.stringContaining("Timed out waiting for key"),
  ]);
  expect(calls.filter((call) => call === "POST /wda/keys")).toHaveLength(1);
});

test("keys go as characters that iOS knows, never as WebDriver's codes", async () => {
  const { phone, pass } = await startRig("signin");
  await pass("- tapOn: { id: email }\n- inputText: ab\n- pressKey: Backspace\n- pressKey: Enter");
  expect(phone.state).toMatchObject({ signIn: { email: "a" }, keyboardShown: false });
});

test("copy and paste do not rest on the pasteboard, which reads empty from the background", async () => {
  const { phone, pass } = await startRig("signin");
  const { calls } = await pass("- copyTextFrom: Welcome\n- tapOn: { id: email }\n- pasteText");
  expect(phone.state.signIn.email).toBe("Welcome");
  expect(calls.join()).not.toMatch(/pasteboard/i);
});

test("a look at the screen that takes too long errors the flow, and the phone is busy until it has come", async () => {
  const { phone, run, driver } = await startRig("counter", {}, { commandTimeoutMs: 500 });
  await driver.inspect();
  const hold = phone.faults.hold("POST /elements");
  const { state, message, touchedPhone } = await run("- tapOn: Add one");
  expect([state, touchedPhone, driver.hasUnansweredCommand]).toEqual(["errored", false, true]);
  expect(message).toContain("busy or stuck");
  hold.release();
  await driver.probe();
  expect(driver.hasUnansweredCommand).toBe(false);
});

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
