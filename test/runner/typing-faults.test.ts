import { expect, test } from "vitest";
import { countLost } from "../../agent/runner/commands/typing-check.js";
import { startRig } from "./rig.js";

const typeEmail = "- tapOn: { id: email }\n- inputText: ${EMAIL}\n- tapOn: { id: submit }";
const secrets = { EMAIL: "lovelace@example.com" };

test.each([0, 3])(
  "a character dropped at %i errors the flow, which types and tells no more",
  async (index) => {
    const { phone, run } = await startRig("signin");
    // The first character is sent by itself, so a later one is lost from the second request.
    if (index === 0) phone.faults.dropCharacter(0);
    else
      void phone
        .nextRequest("POST /wda/keys")
        .then(() => phone.drained())
        .then(() => phone.faults.dropCharacter(index));
    const { state, message, calls } = await run(typeEmail, { secrets });
    expect([state, message]).toEqual(["errored", expect.stringContaining("dropped 1 of the 20")]);
    expect(message).not.toContain("example");
    expect(calls.filter((call) => /keys|actions/.test(call))).toEqual([
      "POST /actions",
      "POST /wda/keys",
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
  phone.faults.dropCharacter(0);
  expect((await run("- tapOn: { id: email }\n- inputText: second")).state).toBe("errored");
});

test.each([
  ["hello world", "hllo wrld", 2],
  ["4111111111111234", "411111111111234", 1],
  ["1234", "14", 2],
  ["hello", "ho", 3],
  ["toolongforit", "toolong", 0],
  ["555-0100", "5550100", 0],
  ["5550100", "(555) 010-0", 0],
  ["ab12345", "12345", 0],
  ["00750", "750", 0],
  ["15551234567", "5551234567", 0],
  ["+44 20 7946 0958", "2079460958", 0],
  ["15551234567", "(555) 123-4567", 0],
  ["4111222233334444", "4112 2223 3334 444", 1],
  ["12555123456", "1555123456", 1],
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

test("WDA crashing as it types errors the flow, and the text is not sent again", async () => {
  const { phone, run } = await startRig("signin");
  void phone.faults.crashDuring("POST /wda/keys", { applied: true });
  expect(await run(typeEmail, { secrets })).toMatchObject({ state: "errored", touchedPhone: true });
  expect(phone.state.signIn).toMatchObject({ email: "l", status: "signed out" });
});

test("keys go as characters that iOS knows, never as WebDriver's codes", async () => {
  const { phone, pass } = await startRig("signin");
  await pass("- tapOn: { id: email }\n- inputText: ab\n- pressKey: Backspace\n- pressKey: Enter");
  expect(phone.state).toMatchObject({ signIn: { email: "a" }, keyboardShown: false });
});
