import { describe, expect, test } from "vitest";
import { startRig } from "./rig.js";

const hasty = { lookupMs: 0, optionalLookupMs: 0, settleMs: 100 };

describe.each(["unseen", "in front"] as const)(
  "a system alert that is %s to WDA",
  (systemAlerts) => {
    async function runUnderAlert(steps: string) {
      const { phone, run } = await startRig("lab", { systemAlerts });
      const outcome = await run(`- launchApp\n- tapOn: { text: Note, label: First }\n${steps}`, {
        timings: hasty,
        onStep: ({ text }) => text === "First" && phone.faults.showSystemAlert(),
      });
      return { ...outcome, phone };
    }

    test.each([
      "- tapOn: Selected",
      "- tapOn: { id: selected, optional: true }",
      '- tapOn: { point: "50%,50%" }',
      "- scroll",
      "- inputText: hello",
      "- pressKey: Enter",
      "- hideKeyboard",
      "- scrollUntilVisible: { element: Off screen, timeout: 0 }",
      "- assertVisible: { id: nothing }",
      "- assertNotVisible: Selected",
    ])("errors %j, which touches nothing", async (step) => {
      const { state, message, phone } = await runUnderAlert(step);
      expect([state, message]).toEqual([
        "errored",
        expect.stringContaining(`alert "Software Update" is in the way`),
      ]);
      expect([phone.taps.length, phone.swipes.length, phone.state.alert]).toEqual([
        1,
        0,
        "Software Update",
      ]);
    });

    test("is the flow's failure if the flow names it", async () => {
      const { state, message } = await runUnderAlert("- tapOn: Selected\n- tapOn: Later");
      expect([state, message]).toEqual(["failed", expect.stringContaining("Answer it first")]);
    });

    test("is seen and answered, and hides nothing of the app", async () => {
      const { message, phone } = await runUnderAlert(
        "- assertVisible: Software Update\n- assertVisible: Selected\n- assertNotVisible: Counter\n- tapOn: Later\n- tapOn: Selected",
      );
      expect([message, phone.state.lab.events]).toEqual(["", ["selected"]]);
    });
  },
);

describe("a notification's banner", () => {
  test("hides nothing, and is waited out by a tap that it would take", async () => {
    const { phone, run, pass } = await startRig("list");
    await pass("- launchApp\n- tapOn: Row 5\n- assertVisible: Back");
    phone.faults.showBanner({ ms: 1500 });
    const { state } = await run("- assertNotVisible: Details for Row 5", { timings: hasty });
    expect(state).toBe("failed");
    phone.faults.showBanner({ ms: 1500 });
    await pass("- tapOn: Back");
    expect(phone.taps.at(-1)).toMatchObject({
      bundleId: "dev.tapfleet.list",
      hit: { label: "Back" },
    });
  });

  test("proves no absence on a WDA that takes no settings, and so reads the system's tree", async () => {
    const { phone, run, pass } = await startRig("counter");
    phone.faults.removeRoute("POST /appium/settings");
    await pass("- launchApp\n- assertVisible: Add one");
    phone.faults.showBanner({ ms: 1e9 });
    const { state, message } = await run("- assertNotVisible: Add one", { timings: hasty });
    expect([state, message]).toEqual([
      "failed",
      expect.stringContaining("The system covers the app"),
    ]);
  });
});

test("an absence in the tree of a process that lies over the app is checked in the app's own", async () => {
  const { phone, run, pass } = await startRig("counter");
  await pass("- launchApp\n- assertVisible: Add one");
  const rect = { x: 0, y: 0, width: 402, height: 874 };
  const sheet = {
    type: "Application",
    label: "Sign-in sheet",
    rect,
    children: [{ type: "Window", rect }],
  };
  for (let reads = 0; reads < 2; reads++) void phone.faults.answer("GET /source", sheet);
  const { state, calls } = await run("- assertNotVisible: Add one", { timings: { lookupMs: 0 } });
  expect([state, calls]).toEqual(["failed", expect.arrayContaining(["POST /appium/settings"])]);
  expect(phone.state.settings.defaultActiveApplication).toBe("auto");
});
