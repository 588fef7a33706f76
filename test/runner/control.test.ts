import { toBinary } from "@bufbuild/protobuf";
import { describe, expect, test } from "vitest";
import { StepResultSchema } from "../../gen/tapfleet/v1/flow_pb.js";
import { flowText } from "../flows/flow-files.js";
import { impatient, startRig } from "./rig.js";

describe("subflows and variables", () => {
  test("a subflow has its own app and its own scope, and its header wins", async () => {
    const { phone, pass } = await startRig("lab");
    const files = {
      "parts/type.yaml": `appId: dev.tapfleet.lab\nenv: { B: header }\n---\n- inputText: "\${A} \${B} "\n- runFlow: count.yaml`,
      "parts/count.yaml": flowText(
        "- launchApp\n- launchApp: { appId: dev.tapfleet.lab, stopApp: no }",
        "dev.tapfleet.counter",
      ),
    };
    const { steps } = await pass(
      `- tapOn: Note
- runFlow: { file: parts/type.yaml, env: { A: inner, B: lost } }
- tapOn: { id: note }
- inputText: \${A} \${MAESTRO_FILENAME} \${MAESTRO_DEVICE_UDID} \\\${A}`,
      { files, variables: { A: "outer" } },
    );
    expect(phone.state.lab.note).toBe("inner header outer flow device-1 ${A}");
    expect(phone.state.runningApps).toContain("dev.tapfleet.counter");
    expect(steps.slice(1, 5).map(({ location, depth }) => [location, depth])).toEqual([
      ["flow.yaml:4", 0],
      ["parts/type.yaml:4", 1],
      ["parts/type.yaml:5", 1],
      ["parts/count.yaml:3", 2],
    ]);
  });

  test.each([
    ["{ visible: Add one }", 1],
    ["{ visible: Nothing }", 0],
    ["{ notVisible: Nothing, platform: iOS }", 1],
    ["{ notVisible: Add one }", 0],
    ["{ platform: Android }", 0],
    ["{ true: '${ON}' }", 1],
    ["{ true: '${OFF}', visible: Add one }", 0],
    ["{ true: 0.0 }", 0],
  ])("when: %s", async (condition, count) => {
    const { phone, pass } = await startRig("counter");
    const { lines } = await pass(`- runFlow: { when: ${condition}, commands: [tapOn: Add one] }`, {
      ...impatient,
      variables: { ON: "1", OFF: "False" },
    });
    expect(phone.state.counter.count).toBe(count);
    expect(lines[0]).toMatch(count ? /^PASSED/ : /^SKIPPED/);
  });
});

describe("repeat and retry", () => {
  test("repeat stops at its count or its condition, whichever is first", async () => {
    const { phone, pass } = await startRig("counter");
    const until = (times: number) =>
      `- repeat: { times: ${times}, while: { notVisible: "Count: 5" }, commands: [tapOn: Add one] }`;
    await pass(until(2), impatient);
    expect(phone.state.counter.count).toBe(2);
    await pass(until(9), impatient);
    expect(phone.state.counter.count).toBe(5);
  });

  test("retry runs its steps again, at most three times", async () => {
    const { phone, run } = await startRig("counter");
    const retryUntil = (count: number) =>
      run(
        `- retry: { maxRetries: 9, commands: [tapOn: Add one, assertVisible: "Count: ${count}"] }`,
        impatient,
      );
    const passed = await retryUntil(2);
    expect(passed).toMatchObject({ state: "succeeded", artifacts: [] });
    expect(passed.steps[0]?.message).toBe("Passed on try 2 of 4.");
    const failed = await retryUntil(99);
    expect([failed.state, failed.artifacts.length, phone.state.counter.count]).toEqual([
      "failed",
      2,
      6,
    ]);
  });

  test("an endless repeat can be stopped, and its result stays small", async () => {
    const { run } = await startRig("counter");
    const controller = new AbortController();
    let count = 0;
    const { state, steps, lines } = await run(
      `- repeat: { commands: [setClipboard: ${"東".repeat(400)}] }`,
      {
        signal: controller.signal,
        onStep: () => ++count === 4000 && setImmediate(() => controller.abort()),
      },
    );
    const bytes = steps.reduce((sum, step) => sum + toBinary(StepResultSchema, step).length, 0);
    expect([state, lines[0]]).toEqual(["aborted", "CANCELLED repeat"]);
    expect(bytes).toBeLessThan(1.6 * 1024 * 1024);
    expect(lines).toContain(`SKIPPED (${count - steps.length + 1} more steps)`);
  });
});

test("an optional step only warns, and a label replaces the text", async () => {
  const { pass } = await startRig("counter");
  const { lines, artifacts, reported } = await pass(
    `- tapOn: { text: Nothing, optional: true, label: Close the offer }
- runFlow: { optional: true, commands: [assertVisible: Nothing, scroll] }
- extendedWaitUntil: { visible: { text: Nothing, optional: true }, label: Wait }`,
    impatient,
  );
  expect(lines).toEqual([
    "WARNED Close the offer",
    "WARNED runFlow: { optional: true }",
    "  FAILED assertVisible: Nothing",
    "WARNED Wait",
  ]);
  expect(reported.map(({ depth }) => depth)).toEqual([0, 1, 0, 0]);
  expect(artifacts).toEqual([]);
});

test("hooks run round the steps, and onFlowComplete after a failure too", async () => {
  const { phone, run } = await startRig("lab");
  const flow = (step: string, last: string) =>
    `appId: dev.tapfleet.counter\nonFlowStart: [launchApp]\nonFlowComplete: [${last}]\n---\n- ${step}`;
  const { message, lines } = await run(flow("assertVisible: Nothing", "tapOn: Add one"), impatient);
  expect(lines).toEqual([
    "PASSED launchApp",
    "FAILED assertVisible: Nothing",
    "PASSED tapOn: Add one",
  ]);
  expect([message, phone.state.counter.count]).toEqual([expect.stringMatching(/^flow.yaml:5/), 1]);
  expect((await run(flow("scroll", "assertTrue: false"))).state).toBe("failed");
});

test("what a phone cannot do runs only with its skip, and is reported as skipped", async () => {
  const { phone, run, pass } = await startRig("lab");
  const flow = "- clearKeychain\n- launchApp: { appId: dev.tapfleet.list, clearState: true }";
  expect(await run(flow)).toMatchObject({ state: "errored", touchedPhone: false, calls: [] });
  const { lines } = await pass(flow, { skips: ["clearKeychain", "clearState"] });
  expect(lines).toEqual([
    "SKIPPED clearKeychain",
    "PASSED launchApp: { appId: dev.tapfleet.list, clearState: true }",
    "  SKIPPED clearState",
  ]);
  expect(phone.state.foregroundApp).toBe("dev.tapfleet.list");
});
