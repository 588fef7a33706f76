import { expect, test } from "vitest";
import { startRig } from "./rig.js";

test.each([
  ["- tapOn: Password\n- inputText: ${KEY}\n- takeScreenshot: a", false],
  ["- tapOn: Email\n- inputText: someone else", false],
  ["- tapOn: Email\n- inputText: ${KEY}\n- eraseText", true],
  ["- tapOn: Email\n- inputText: ${'x' + KEY + '\\n'}", true],
  ["- openLink: https://example.com/?key=${KEY}", true],
  ["- launchApp: { arguments: { key: '${KEY}' } }", true],
])("after %j, that a secret may be on screen is %s", async (steps, expected) => {
  const { pass } = await startRig("signin");
  expect((await pass(steps, { secrets: { KEY: "hunter2" } })).secretOnScreen).toBe(expected);
});

test("a secret that the app shows by itself counts too", async () => {
  const { pass } = await startRig("signin");
  const { secretOnScreen } = await pass("- assertVisible: Email", {
    secrets: { KEY: "Remember me" },
  });
  expect(secretOnScreen).toBe(true);
});
