import { describe, expect, test } from "vitest";
import { element, impatient, screenOf, startRig } from "./rig.js";

const [read, alertCheck, touch] = ["GET /source", "GET /alert/text", "POST /actions"];
const find = "POST /elements";
const answer = ["GET /wda/alert/buttons", "POST /alert/accept"];

describe("calls to WDA, on a session that is kept", () => {
  test.each([
    ["- assertVisible: Note", [find]],
    ["- assertVisible: No.*e", [find]],
    ["- assertVisible: Notes?", [find]],
    ["- assertVisible: No[t]e", [read]],
    ["- assertVisible: Note\u0902?", [read]],
    ["- assertNotVisible: { id: nothing }", [find]],
    ["- assertNotVisible: Nothing", [find, alertCheck]],
    ["- tapOn: Covered", [find, find, alertCheck, touch]],
    ["- tapOn: { text: Covered, index: 0 }", [read, read, alertCheck, touch]],
    ["- assertVisible: Note\n- tapOn: Covered", [find, find, alertCheck, touch]],
    ["- assertVisible: Note\n- assertVisible: Covered", [find]],
    ["- assertVisible: No[t]e\n- assertVisible: { text: Covered, index: 0 }", [read]],
    ["- assertVisible: Note\n- assertVisible: { text: Covered, index: 0 }", [find, read]],
    ["- assertVisible: Note\n- evalScript: ${1}\n- assertVisible: Covered", [find, find]],
    ["- assertVisible: Note\n- assertVisible: Note", [find, find]],
    [
      "- assertVisible: Note\n- assertVisible: Show alert\n- tapOn: Covered",
      [find, find, alertCheck, touch],
    ],
    [
      "- tapOn: Show alert\n- tapOn: OK",
      [find, find, alertCheck, touch, find, alertCheck, ...answer],
    ],
    [
      "- tapOn: Show alert\n- longPressOn: OK",
      [find, find, alertCheck, touch, find, read, alertCheck, touch],
    ],
    [
      "- tapOn: Note\n- inputText: a",
      [find, find, alertCheck, touch, "GET /element/active", "POST /wda/keys"],
    ],
    // Text is read back, and that reading is one of the two that the next tap needs.
    [
      "- tapOn: Note\n- inputText: hello\n- tapOn: Covered",
      [
        find,
        find,
        alertCheck,
        touch,
        "GET /element/active",
        "POST /wda/keys",
        find,
        find,
        alertCheck,
        touch,
      ],
    ],
    ['- tapOn: { point: "5,5" }', ["GET /window/size", touch]],
    ["- launchApp", ["GET /wda/locked", "POST /wda/apps/terminate", "POST /wda/apps/launch"]],
    ["- takeScreenshot: a", ["GET /screenshot"]],
    ["- assertTrue: yes", []],
  ])("%j", async (steps, expected) => {
    const { pass } = await startRig("lab");
    await pass("- assertVisible: Note");
    let checks = 0;
    const { calls } = await pass(steps, { beforeCommand: () => checks++ });
    expect(calls).toEqual(expected);
    expect(checks).toBe(calls.length);
  });

  test("an assertion that the shared reading does not settle reads again", async () => {
    let time = 0;
    const { pass } = await startRig("lab", { now: () => time, labTiming: { lateMs: 1 } });
    await pass("- assertVisible: Note");
    const { calls } = await pass("- assertVisible: Note\n- assertVisible: Late", {
      onStep: () => time++,
    });
    expect(calls).toEqual([find, find]);
  });

  test("the condition of a loop shares no reading with the assertions in it", async () => {
    const { pass } = await startRig("lab");
    await pass("- assertVisible: Note");
    const body = "[assertVisible: Note, assertVisible: Covered]";
    const { calls } = await pass(
      `- repeat: { times: 2, while: { visible: Note }, commands: ${body} }`,
    );
    expect(calls).toEqual([find, find, find, find]);
  });

  test("conditions in a row share one wait", async () => {
    const { pass } = await startRig("lab");
    const maybe = "- runFlow: { when: { visible: { id: nothing } }, commands: [scroll] }\n";
    const readsBySteps: number[] = [];
    let reads = 0;
    await pass(maybe.repeat(3), {
      timings: { optionalLookupMs: 100 },
      beforeCommand: () => reads++,
      onStep: () => readsBySteps.push(reads),
    });
    expect(readsBySteps.map((count) => count - Math.min(...readsBySteps))).toEqual([0, 2, 4]);
  });
});

describe("no wrong tap", () => {
  test("an element that is moving is tapped where it stops", async () => {
    let calls = 0;
    const labTiming = { movingMs: 800, lateMs: 0 };
    const { phone, pass } = await startRig("lab", { now: () => calls * 100, labTiming });
    await pass("- tapOn: Moving", { beforeCommand: () => calls++ });
    expect(phone.taps).toMatchObject([{ x: 346, hit: { label: "Moving" } }]);
  });

  test("one that never stops is not tapped, unless the step says when", async () => {
    const { phone, run, pass } = await startRig("lab", { labTiming: { movingMs: 1e9 } });
    const { message } = await run("- tapOn: Moving", { timings: { lookupMs: 0, settleMs: 50 } });
    expect(message).toContain("did not stop moving");
    expect(phone.taps).toEqual([]);
    await pass("- tapOn: { text: Moving, waitToSettleTimeoutMs: 30 }");
    expect(phone.state.lab.events).toEqual(["moving"]);
  });

  test("one that appears late is waited for", async () => {
    let time = 0;
    const { phone, pass } = await startRig("lab", { now: () => time, labTiming: { lateMs: 1 } });
    const running = pass("- tapOn: Late");
    await phone.waitForRequest(read, 3);
    time = 1;
    await running;
    expect(phone.state.lab.events).toEqual(["late"]);
  });

  test.each([
    ["the app's alert", "Show alert", "Covered", 'An alert is open: "Lab alert'],
    ["a system alert", "Ask permission", "Covered", "is under the alert"],
    ["the keyboard", "Note", "Under keyboard", "under the keyboard"],
    ["the edge of the screen", "Covered", "Off screen", "off screen"],
  ])("one behind %s is not tapped", async (_cover, first, target, reason) => {
    const { phone, run } = await startRig("lab");
    const { state, message } = await run(`- tapOn: ${first}\n- tapOn: ${target}`, {
      timings: { lookupMs: 0, settleMs: 300 },
    });
    expect([state, message]).toEqual(["failed", expect.stringContaining(reason)]);
    expect(phone.taps).toHaveLength(1);
  });

  test("the buttons of both kinds of alert can be seen and tapped", async () => {
    const { phone, pass } = await startRig("lab");
    await pass(`
- tapOn: Show alert
- tapOn: OK
- tapOn: Ask permission
- assertVisible: .*Send You Notifications
- tapOn: Don.t Allow
- assertNotVisible: Allow`);
    expect(phone.state.lab.events).toEqual(["alert:OK", "permission:Don’t Allow"]);
  });

  test("a system alert over the app's own takes the tap by name", async () => {
    const { phone, pass } = await startRig("lab");
    await pass("- tapOn: Show alert");
    phone.faults.showSystemAlert({ title: "Low Battery", buttons: ["Low Power Mode", "OK"] });
    await pass("- tapOn: OK");
    expect(phone.state).toMatchObject({ alert: "Lab alert", lab: { events: [] } });
  });

  test("one that is partly covered is tapped on the part that is free", async () => {
    const shown = (label: string) => ({ label, visible: "true" });
    const { phone, pass } = await startRig(
      "replay",
      screenOf([
        element("NavigationBar", [0, 47, 390, 44]),
        element("Table", [0, 0, 390, 844], {}, [
          element("Cell", [0, 61, 390, 40], shown("Top")),
          element("Cell", [0, 540, 390, 40], shown("Bottom")),
          element("Button", [370, 300, 100, 40], shown("Side")),
        ]),
        element("Keyboard", [0, 550, 390, 220]),
      ]),
    );
    await pass("- tapOn: Top\n- tapOn: Bottom\n- tapOn: Side");
    expect(phone.taps).toMatchObject([{ y: 96 }, { y: 545 }, { x: 380 }]);
  });

  test("the child of a row that is off screen is not taken at its false frame", async () => {
    const text = element("StaticText", [0, 91, 120, 21], { label: "Far", visible: "false" });
    const row = element("Cell", [0, 990, 390, 44], { visible: "false" }, [text]);
    const { phone, run } = await startRig("replay", screenOf([row]));
    expect((await run("- tapOn: Far", impatient)).state).toBe("failed");
    expect(phone.taps).toEqual([]);
  });
});

test("a flow of 2,000 steps costs one read for each", async () => {
  const { pass } = await startRig("counter");
  await pass("- assertVisible: Add one");
  let calls = 0;
  const { steps } = await pass("- assertVisible: Add one\n".repeat(2000), {
    beforeCommand: () => calls++,
  });
  expect([steps.length, calls]).toEqual([2000, 2000]);
});
