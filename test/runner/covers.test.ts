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
    'of type Button ("Ad")',
  ],
  [
    "a page that came later",
    [button("Go", [0, 100, 100, 50], "false"), table([])],
    "of type Table",
  ],
  [
    "a row, while its own frame is old",
    [table([cell("Row", 100), text("Go", [0, 110, 100, 20], "false")])],
    'of type Cell ("Row")',
  ],
])("a target that is wholly under %s is not tapped", async (_what, children, cover) => {
  expect(await tapOn("Go", children)).toContain(`is covered by another element, ${cover}`);
});

test("a view that fills the screen from inside the safe area is not taken for another process's", async () => {
  const inner = element("Other", whole, {}, [button("Go", [0, 100, 100, 50])]);
  expect(await tapOn("Go", [element("Other", [0, 20, 390, 824], {}, [inner])])).toBe("50,125");
});

test.each([
  [
    "a web page's link, whose frame is true although its root's is not",
    "Go",
    [
      element("WebView", [0, 100, 390, 600], {}, [
        element("Other", [0, 0, 390, 600], {}, [button("Go", [0, 300, 100, 50])]),
      ]),
    ],
    "50,325",
  ],
  [
    "a picker's bar, which is a sibling of its root",
    "Done",
    [
      element("Other", [0, 60, 390, 784], {}, [
        element("NavigationBar", [0, 20, 390, 60], {}, [button("Done", [300, 30, 60, 40])]),
        element("ScrollView", [0, 0, 390, 784]),
      ]),
    ],
    "330,110",
  ],
  [
    "a row's text, when a button holds its centre",
    "{ containsChild: Socks }",
    [
      element("Cell", [0, 200, 390, 90], {}, [
        text("Socks", [10, 205, 100, 20]),
        button("Remove", [150, 225, 90, 40]),
      ]),
    ],
    "60,215",
  ],
  [
    "a switch's knob",
    "{ id: water }",
    [
      element("Switch", [20, 400, 350, 40], { name: "water" }, [
        element("Switch", [310, 405, 60, 30]),
      ]),
    ],
    "340,420",
  ],
  [
    "a menu that is listed after an alert",
    "Paste",
    [
      element("Alert", [60, 300, 270, 180], {}, [button("OK", [60, 430, 270, 44])]),
      button("Paste", [100, 320, 70, 36]),
    ],
    "135,338",
  ],
  [
    "a picker's button that is listed before its backdrop",
    "Next",
    [
      button("Next", [300, 400, 40, 40]),
      element("Other", whole, { name: "PopoverDismissRegion", label: "dismiss" }),
    ],
    "320,420",
  ],
  [
    "a hidden button on a page that is shown, beside a layer with a floating button",
    "Go",
    [
      table([button("Go", [0, 100, 100, 50], "false")]),
      element("Other", whole, {}, [button("Add", [300, 600, 50, 50])]),
    ],
    "50,125",
  ],
])("a tap finds %s", async (_what, selector, children, expected) => {
  expect(await tapOn(selector, children)).toBe(expected);
});

test.each([
  [
    "a presented page",
    [
      element("ScrollView", whole, { visible: "false" }, [
        button("Go", [0, 100, 100, 50], "false"),
      ]),
      element("Other", whole, {}, [button("Close", [20, 600, 350, 50])]),
    ],
  ],
  [
    "a footer that is only a labelled view",
    [
      table([button("Go", [0, 780, 390, 40], "false")]),
      element("Other", [0, 770, 390, 74], { label: "Pay", visible: "true" }, [
        text("Pay", [170, 790, 50, 20]),
      ]),
    ],
  ],
])("a target behind %s is not tapped", async (_what, children) => {
  expect(await tapOn("Go", children)).toContain("is covered by another element");
});

test.each([
  ["true", "failed"],
  ["false", "succeeded"],
])(
  "outside its pager's frame and flagged visible=%s, assertNotVisible has %s",
  async (flag, state) => {
    const pager = element("ScrollView", [100, 200, 180, 200], {}, [
      text("Sold out", [290, 280, 90, 20], flag),
    ]);
    const { run } = await startRig("replay", screenOf([pager]));
    expect((await run("- assertNotVisible: Sold out", hasty)).state).toBe(state);
  },
);

test("a tree that is cut off at a labelled wrapper proves no absence", async () => {
  let nested = text("Declined", [0, 300, 100, 20]);
  for (let level = 0; level < 66; level++)
    nested = element("Other", [0, 100, 390, 90], { label: "Form" }, [nested]);
  const { run } = await startRig("replay", screenOf([nested]));
  expect((await run("- assertNotVisible: Declined", hasty)).message).toContain("nests deeper");
});

test("scrollUntilVisible names the alert that is in its way", async () => {
  const alert = element("Alert", [60, 300, 270, 180], { label: "Oops" }, [
    button("OK", [60, 430, 270, 44]),
  ]);
  const { run } = await startRig("replay", screenOf([table([cell("Buy", 600)]), alert]));
  const { message } = await run("- scrollUntilVisible: { element: Buy, timeout: 0 }");
  expect(message).toContain('a popover ("Oops")');
});

test("a capture that is launched under another app's id is that app's tree at once", async () => {
  const { pass } = await startRig("replay", screenOf([button("Go", [0, 100, 100, 50])]));
  const { calls } = await pass("- launchApp: com.example.shop\n- tapOn: Go");
  expect(calls.filter((call) => call === "GET /source").length).toBeLessThan(12);
});
