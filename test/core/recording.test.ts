import fc from "fast-check";
import { expect, test } from "vitest";
import { Pattern } from "../../agent/runner/screen/pattern.js";
import { hasExpression, parseTemplate } from "../../core/flow/template.js";
import { literalPattern, literalTemplate } from "../../core/recording/literal.js";
import { flowOfMoves, type Move } from "../../core/recording/moves.js";
import { Recording } from "../../core/recording/recording.js";
import { loadFlow } from "../flows/flow-files.js";

test("no text is taken for an expression or a pattern", () => {
  const unit = fc.constantFrom(..."a1Q $\\{}()[]?=!.*+|^-".split(""), "${");
  fc.assert(
    fc.property(fc.string({ unit, minLength: 1 }), (text) => {
      expect(hasExpression(literalTemplate(text)) || hasExpression(literalPattern(text))).toBe(
        false,
      );
      expect(
        parseTemplate(literalTemplate(text))
          .map(({ source }) => source)
          .join(""),
      ).toBe(text);
      const pattern = new Pattern(literalPattern(text));
      expect([pattern.matchesText(text), pattern.matchesText(`${text}b`)]).toEqual([true, false]);
    }),
    { numRuns: 500 },
  );
});

test("every move is saved as the step that was sent", async () => {
  const moves: Move[] = [
    { kind: "openApp", appId: "a.b" },
    { kind: "openApp", appId: "a.b", keepRunning: true },
    { kind: "tap", on: { text: "no: 007 #", id: "a.b", index: 1 } },
    { kind: "tap", on: { x: 1, y: 2 }, long: true },
    { kind: "type", text: ' two\n\n"lines" ${x} ' },
    { kind: "erase", characters: 3 },
    { kind: "swipe", direction: "left" },
    { kind: "drag", from: { x: 1, y: 2 }, to: { x: 30, y: 40 } },
    { kind: "press", key: "Volume Up" },
    { kind: "openLink", link: "https://example.com/?q=${x}" },
    { kind: "wait", until: "notVisible", target: { text: "Wait…" }, timeoutMs: 10 },
    { kind: "answerAlert", button: "OK" },
  ];
  const recording = new Recording();
  for (const move of moves) recording.add(move);
  const saved = await loadFlow(recording.save({ name: "saved", keepTaps: true }).yaml);
  expect(saved.steps.map(({ command }) => command)).toEqual(
    flowOfMoves(moves).steps.map(({ command }) => command),
  );
});

test("a secret is a variable wherever it was typed", () => {
  const recording = new Recording();
  recording.add({ kind: "type", text: "first" });
  recording.add({ kind: "type", text: "first" }, true);
  recording.add({ kind: "type", text: "second" }, true);
  const { yaml, variables } = recording.save({ name: "saved" });
  expect(variables).toEqual(["PASSWORD", "PASSWORD_2"]);
  expect(yaml).not.toMatch(/first|second/);
});

test("a tap that may be on a key is a variable of its own, in a flow that still loads", async () => {
  const recording = new Recording();
  const key = { x: 123, y: 678 };
  const moves: Move[] = [
    { kind: "tap", on: key },
    { kind: "tap", on: key, long: true },
    { kind: "drag", from: key, to: { x: 135, y: 678 } },
    { kind: "tap", on: { text: "7" } },
    { kind: "tap", on: { id: "&" } },
    { kind: "tap", on: { text: "OK" } },
    { kind: "drag", from: { x: 9, y: 400 }, to: { x: 9, y: 200 } },
  ];
  for (const move of moves) recording.add(move);
  const { yaml, variables } = recording.save({ name: "saved" });

  expect(variables).toEqual(["TAP", "TAP_2", "TAP_3", "TAP_4", "TAP_5"]);
  expect((await loadFlow(yaml)).steps.map(({ text }) => text)).toEqual([
    "tapOn: { point: ${TAP} }",
    "longPressOn: { point: ${TAP_2} }",
    "tapOn: { point: ${TAP_3} }",
    "tapOn: { text: ${TAP_4} }",
    "tapOn: { id: ${TAP_5} }",
    "tapOn: { text: OK }",
    "swipe: { start: 9,400, end: 9,200 }",
  ]);
});
