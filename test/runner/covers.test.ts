import { expect, test } from "vitest";
import { element, screenOf, startRig } from "./rig.js";

const hasty = { timings: { lookupMs: 0, settleMs: 100 } };
const button = (label: string, box: number[], visible = "true") =>
  element("Button", box, { label, visible });
const text = (label: string, box: number[], visible = "true") =>
  element("StaticText", box, { label, visible });
const whole = [0, 0, 390, 844];
const table = (cells: string[]) => element("Table", whole, { visible: "true" }, cells);
const cell = (label: string, y: number, visible = "true") =>
  element("Cell", [0, y, 390, 50], { label, visible });

async function tapOn(selector: string, children: string[]) {
  const { phone, run } = await startRig("replay", screenOf(children));
  const { message } = await run(`- tapOn: ${selector}`, hasty);
  return phone.taps.map(({ x, y }) => `${x},${y}`).join(" ") || message;
}

test.each([
  [
    "the free part of a half-covered button",
    "Go",
    [button("Go", [0, 100, 300, 50]), button("Ad", [0, 100, 200, 50])],
    "250,125",
  ],
  [
    "through a plain container",
    "Go",
    [
      button("Go", [0, 100, 300, 50], "false"),
      element("Other", whole, { label: "Toast" }, [text("Toast", [0, 700, 90, 20])]),
    ],
    "150,125",
  ],
  [
    "the match in the same case",
    "STOP",
    [button("Stop", [0, 100, 100, 50]), button("STOP", [0, 200, 100, 50])],
    "50,225",
  ],
  [
    "the match that a pattern fits in the same case",
    "ST.P",
    [button("Stop", [0, 100, 100, 50]), button("STOP", [0, 200, 100, 50])],
    "50,225",
  ],
  [
    "the match that is flagged as shown",
    "Save",
    [button("Save", [0, 100, 100, 50], "false"), button("Save", [0, 200, 100, 50])],
    "50,225",
  ],
  [
    "a hidden button that floats over a list",
    "Add",
    [table([cell("Row", 700)]), button("Add", [300, 700, 50, 50], "false")],
    "325,725",
  ],
  [
    "a fixed header that is listed before its list",
    "Edit",
    [button("Edit", [300, 50, 50, 50]), table([cell("Row", 50)])],
    "325,75",
  ],
  [
    "a row under a recycled one",
    "Row",
    [table([cell("Row", 100), cell("Old", 100, "false")])],
    "195,125",
  ],
  [
    "a text under its own bare button",
    "Open",
    [text("Open", [0, 100, 100, 20]), element("Button", [0, 90, 200, 40])],
    "50,110",
  ],
  [
    "the innermost holder of its descendants",
    "{ containsDescendants: [Plan, Yearly] }",
    [
      button("Erase", [0, 400, 390, 50]),
      element("Other", [0, 600, 390, 80], {}, [
        text("Plan", [0, 600, 90, 20]),
        text("Yearly", [0, 640, 90, 20]),
      ]),
    ],
    "195,640",
  ],
  [
    "the nearest thing below its anchor",
    "{ below: Name }",
    [
      button("Erase", [0, 400, 390, 50]),
      text("Name", [0, 100, 90, 20]),
      element("TextField", [0, 130, 200, 40]),
    ],
    "100,150",
  ],
])("a tap finds %s", async (_what, selector, children, expected) => {
  expect(await tapOn(selector, children)).toBe(expected);
});

test.each([
  [
    "a control",
    [button("Go", [0, 100, 100, 50]), button("Ad", [0, 90, 200, 70])],
    'a button ("Ad")',
  ],
  ["a page that came later", [button("Go", [0, 100, 100, 50], "false"), table([])], "a scroller"],
  [
    "a row, while its own frame is old",
    [table([cell("Row", 100), text("Go", [0, 110, 100, 20], "false")])],
    'a row ("Row")',
  ],
])("a target that is wholly under %s is not tapped", async (_what, children, cover) => {
  expect(await tapOn("Go", children)).toContain(`is covered by another element, ${cover}`);
});

test("a view that fills the screen from inside the safe area is not taken for another process's", async () => {
  const inner = element("Other", whole, {}, [button("Go", [0, 100, 100, 50])]);
  expect(await tapOn("Go", [element("Other", [0, 20, 390, 824], {}, [inner])])).toBe("50,125");
});
