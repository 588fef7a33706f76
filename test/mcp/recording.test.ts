import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { Pattern } from "../../agent/runner/screen/pattern.js";
import { loadSuite } from "../../client/flows/index.js";
import { hasExpression, parseTemplate } from "../../core/flow/template.js";
import { literalPattern, literalTemplate } from "../../core/recording/literal.js";
import { flowOfMoves, type Move } from "../../core/recording/moves.js";
import { Recording } from "../../core/recording/recording.js";
import { scratchFolder } from "../support/databases.js";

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
  const path = join(await scratchFolder(), "saved.yaml");
  await writeFile(path, recording.save({ name: "saved" }).yaml);
  const [saved] = (await loadSuite([path])).flows;
  expect(saved?.steps.map(({ command }) => command)).toEqual(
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
