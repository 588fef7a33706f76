import { parseAllDocuments } from "yaml";
import { z } from "zod";

/** An exact identifier or label. Patterns are left out, since each peer reads them differently. */
export type Target = { id: string } | { text: string };

/** The way that the finger moves. */
export type Direction = "UP" | "DOWN" | "LEFT" | "RIGHT";

/** The part of Maestro's format that the Appium script and the floor can follow. */
export type Step =
  | { kind: "launchApp"; appId: string }
  | { kind: "tapOn" | "assertVisible" | "assertNotVisible"; target: Target }
  /** `inputText`, `eraseText` and `pressKey`, as the characters that WDA takes for them. */
  | { kind: "type"; text: string; sendsFirstApart?: boolean }
  | { kind: "hideKeyboard" }
  | { kind: "swipe"; direction: Direction }
  | { kind: "scrollUntilVisible"; target: Target; direction: Direction };

/** A step as a script takes it, whose author knows how each keyboard is closed. */
export type ScriptStep = Exclude<Step, { kind: "hideKeyboard" }>;

const target = z.union([
  z.string().transform((text) => ({ text })),
  z.strictObject({ id: z.string() }),
  z.strictObject({ text: z.string() }),
]);
const direction = z.enum(["UP", "DOWN", "LEFT", "RIGHT"]);
const opposite = { UP: "DOWN", DOWN: "UP", LEFT: "RIGHT", RIGHT: "LEFT" } as const;
const keys = { enter: "\n", backspace: "\b" };
const keyName = z
  .string()
  .toLowerCase()
  .pipe(z.enum(["enter", "backspace"]));

const readers: Record<string, (value: unknown, appId: string) => Step> = {
  launchApp: (value, appId) => ({ kind: "launchApp", appId: z.string().parse(value ?? appId) }),
  tapOn: (value) => ({ kind: "tapOn", target: target.parse(value) }),
  assertVisible: (value) => ({ kind: "assertVisible", target: target.parse(value) }),
  assertNotVisible: (value) => ({ kind: "assertNotVisible", target: target.parse(value) }),
  inputText: (value) => ({ kind: "type", text: z.string().parse(value) }),
  eraseText: (value) => ({ kind: "type", text: "\b".repeat(z.int().parse(value ?? 50)) }),
  pressKey: (value) => ({ kind: "type", text: keys[keyName.parse(value)] }),
  hideKeyboard: () => ({ kind: "hideKeyboard" }),
  scroll: () => ({ kind: "swipe", direction: "UP" }),
  swipe: (value) => ({ kind: "swipe", ...z.strictObject({ direction }).parse(value) }),
  scrollUntilVisible: (value) => {
    const given = z
      .strictObject({
        element: target,
        direction: direction.default("DOWN"),
        timeout: z.int().optional(),
      })
      .parse(value);
    return {
      kind: "scrollUntilVisible",
      target: given.element,
      direction: opposite[given.direction],
    };
  },
};

export function readSteps(yaml: string): Step[] {
  const [header, commands] = parseAllDocuments(yaml).map((document) => document.toJS());
  return (commands as (string | object)[]).map((command) => {
    const [[name, value]] = typeof command === "string" ? [[command]] : Object.entries(command);
    try {
      return readers[name](value, header.appId);
    } catch (cause) {
      throw new Error(`the benchmark's peers cannot follow ${JSON.stringify(command)}`, { cause });
    }
  });
}
