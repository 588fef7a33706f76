import { expect, test } from "vitest";
import { startRig } from "./rig.js";

const crash = "- launchApp\n- tapOn: { id: tab-account }\n- tapOn: Export data\n";
const blamed = 'The app crashed after "tapOn: Export data" at flow.yaml:5';

test.each([
  ["- assertNotVisible: Error", "assertNotVisible: Error"],
  ["- assertVisible: Exported", "assertVisible: Exported"],
  ["- takeScreenshot: after", "takeScreenshot: after"],
  ["- scroll", "scroll"],
  ['- tapOn: { point: "50%,50%" }', "tapOn: { point: 50%,50% }"],
  ["- inputText: hello", "inputText: hello"],
  ["- launchApp", "launchApp"],
  ["- stopApp", "stopApp"],
  ["- openLink: https://example.com", "openLink: https://example.com"],
  ["- tapOn: { text: Done, optional: true }", "tapOn: { text: Done, optional: true }"],
  ["- retry: { commands: [assertVisible: Exported] }", "assertVisible: Exported"],
  ["", "(end of the flow)"],
])("a crash followed by %j fails the flow at once", async (steps, failedStep) => {
  const { phone, run } = await startRig("shop");
  const { state, message, lines, artifacts } = await run(crash + steps, {
    timings: { lookupMs: 600_000, optionalLookupMs: 600_000 },
  });
  expect([state, message]).toEqual(["failed", expect.stringContaining(blamed)]);
  expect(lines.at(-1)?.trim()).toBe(`FAILED ${failedStep}`);
  expect(artifacts.map(({ name }) => name)).toEqual(["failure.png", "failure-tree.json"]);
  expect([phone.taps.length, phone.swipes.length]).toEqual([2, 0]);
});

test("a crash that comes a moment after the last tap is waited for", async () => {
  const { phone, run } = await startRig("counter");
  phone.faults.crashOnNextTap(200);
  const { message } = await run("- launchApp\n- tapOn: Add one", { timings: { reactionMs: 400 } });
  expect(message).toContain("The app crashed");
});

test("the flow's own app is watched even if the flow did not launch it", async () => {
  const { phone, run } = await startRig("counter");
  phone.faults.crashOnNextTap();
  expect((await run("- tapOn: Add one\n- assertNotVisible: Error")).message).toContain("crashed");
});

test("onFlowComplete runs after a crash, and may launch the app again", async () => {
  const { phone, run } = await startRig("shop");
  const header = "appId: dev.tapfleet.shop\nonFlowComplete: [launchApp]\n---\n";
  const { message } = await run(`${header}${crash}- assertNotVisible: Error`);
  expect([message, phone.state.foregroundApp]).toEqual([
    expect.stringContaining("The app crashed"),
    "dev.tapfleet.shop",
  ]);
});

test.each([
  "- tapOn: { id: tab-account }\n- tapOn: Help center\n- assertVisible: .*example.com/help",
  "- pressKey: Home\n- assertNotVisible: Welcome back",
  "- launchApp: dev.tapfleet.counter\n- tapOn: Add one",
  "- stopApp\n- assertNotVisible: Welcome back",
  "- launchApp",
])("%j is no crash", async (steps) => {
  const { run } = await startRig("shop");
  expect(await run(`- launchApp\n${steps}`)).toMatchObject({ state: "succeeded", message: "" });
});

test("the flow's own app is watched once its icon has opened it", async () => {
  const { phone, run } = await startRig("counter");
  const { message } = await run(
    "- stopApp\n- tapOn: Counter\n- tapOn: Add one\n- assertNotVisible: Error",
    {
      onStep: ({ text }) => text === "tapOn: Counter" && phone.faults.crashOnNextTap(),
    },
  );
  expect(message).toContain('The app crashed after "tapOn: Add one"');
});

test("an app that dies as a link opens it fails the flow", async () => {
  const { phone, run } = await startRig("list");
  const opening = phone.faults.hold("POST /url", { applied: true });
  void opening.reached.then(() => (phone.faults.crashApp(), opening.release()));
  const { state, message } = await run(
    "- stopApp\n- openLink: tapfleet-list://row/7\n- assertNotVisible: Error",
    {
      timings: { settleMs: 0 },
    },
  );
  expect([state, message]).toEqual(["failed", expect.stringContaining("The app crashed on it")]);
});

test.each(["- assertNotVisible: Add one", "- scroll", ""])(
  "a phone that locks itself before %j errors the flow",
  async (step) => {
    const { phone, run } = await startRig("counter");
    const { state, message } = await run(`- launchApp\n- tapOn: Add one\n${step}`, {
      onStep: ({ text }) => text === "tapOn: Add one" && phone.faults.lock(),
    });
    expect([state, message]).toEqual(["errored", expect.stringContaining("The phone is locked")]);
  },
);
