import fc from "fast-check";
import { element } from "./rig.js";

// Screens with the traits of real ones. Each is kept as the list of what is really drawn, from which
// both the page source and the truth are worked out, without any code of the agent or the simulator.

type Box = [x: number, y: number, width: number, height: number];

interface Drawn {
  /** Unique. Empty for what only takes touches, such as a bar or a backdrop. */
  label: string;
  box: Box;
  /** Where it is painted: its box, less what the screen and its list cut off. */
  painted: Box;
  takesTouches: boolean;
}

const screenBox: Box = [0, 0, 390, 844];
const rowHeight = 50;

const grid = (from: number, to: number) =>
  fc.integer({ min: from / 10, max: to / 10 }).map((n) => n * 10);
const box = (top: number, bottom: number) =>
  fc.tuple(grid(-40, 330), grid(top, bottom), grid(40, 260), grid(30, 90));

export const screenPlans = fc.record({
  list: fc.option(
    fc.record({
      height: grid(400, 840),
      offset: grid(0, 300),
      rows: fc.integer({ min: 3, max: 22 }),
    }),
  ),
  hasBar: fc.boolean(),
  hasScreenSizedToolbar: fc.boolean(),
  controls: fc.array(fc.record({ box: box(60, 860), isWrapped: fc.boolean() }), { maxLength: 6 }),
  hasEmptyOverlay: fc.boolean(),
  over: fc.constantFrom("nothing", "nothing", "keyboard", "alert", "popover", "remote sheet"),
  /** Which of the things in plain view iOS flags as hidden. */
  wrongFlags: fc.array(fc.boolean(), { minLength: 7, maxLength: 7 }),
});

export type ScreenPlan = typeof screenPlans extends fc.Arbitrary<infer Plan> ? Plan : never;

export function drawScreen(plan: ScreenPlan) {
  /** Back to front. */
  const drawn: Drawn[] = [];
  const draw = (label: string, at: Box, within = screenBox, takesTouches = true) => {
    const thing = { label, box: at, painted: cut(at, within), takesTouches };
    drawn.push(thing);
    return thing;
  };
  const touchedAt = (x: number, y: number) =>
    drawn.findLast(({ painted, takesTouches }) => takesTouches && holds(painted, x, y));
  /** Written last, when all that may cover it is known. The flag is never true of something covered. */
  const write = (type: string, thing: Drawn, reported = thing.box, children: string[] = []) => {
    const [x, y, width, height] = thing.box;
    const isExposed = touchedAt(x + width / 2, y + height / 2) === thing;
    const visible = isExposed && !plan.wrongFlags[drawn.indexOf(thing) % plan.wrongFlags.length];
    return element(type, reported, { label: thing.label, visible: String(visible) }, children);
  };

  const page: (() => string)[] = [];
  if (plan.list) {
    const { height, offset, rows } = plan.list;
    const table = draw("", [0, 0, 390, height]);
    const cells = Array.from({ length: rows }, (_, index) => {
      const cell = draw(
        `Row ${index}`,
        [0, 90 + index * rowHeight - offset, 390, rowHeight],
        table.box,
      );
      const isOff = area(cell.painted) === 0;
      const title: Box = isOff ? [20, 100, 120, 20] : [20, cell.box[1] + 15, 120, 20];
      return () =>
        write("Cell", cell, cell.box, [
          element("StaticText", title, { label: cell.label, visible: "false" }),
        ]);
    });
    page.push(() =>
      element(
        "Table",
        table.box,
        {},
        cells.map((cell) => cell()),
      ),
    );
  }
  for (const [index, control] of plan.controls.entries()) {
    const button = draw(`Button ${index}`, control.box);
    const wrap = (xml: string) =>
      control.isWrapped ? element("Other", screenBox, {}, [xml]) : xml;
    page.push(() => wrap(write("Button", button)));
  }
  if (plan.hasEmptyOverlay) page.push(() => element("Other", screenBox, { name: "overlay" }));
  if (plan.hasScreenSizedToolbar)
    page.push(() => element("Toolbar", screenBox, { visible: "false" }));
  if (plan.hasBar) {
    // It is listed before its page and drawn over it, up to the top of the screen.
    draw("", [0, 0, 390, 90]);
    const back = draw("Back", [0, 46, 80, 44]);
    page.unshift(() =>
      element("NavigationBar", [0, 46, 390, 44], { visible: "true" }, [write("Button", back)]),
    );
  }

  const windows: (() => string)[] = [];
  if (plan.over === "keyboard") {
    draw("", [0, 506, 390, 338]);
    const done = draw("Done", [320, 506, 60, 44]);
    const key = draw("Key 1", [0, 550, 130, 54]);
    const bar = () => element("Toolbar", [0, 506, 390, 44], {}, [write("Button", done)]);
    const keys = () => element("Keyboard", [0, 550, 390, 220], {}, [write("Key", key)]);
    windows.push(...[bar, keys].map((part) => () => element("Window", screenBox, {}, [part()])));
  } else if (plan.over !== "nothing") {
    draw("", screenBox);
    const frame: Box = [30, 400, 330, 200];
    const action = draw("Action", [50, 500, 200, 50]);
    const content = () =>
      plan.over === "remote sheet"
        ? element("Other", frame, {}, [
            element("Other", [0, 0, 330, 200], {}, [write("Cell", action, [20, 100, 200, 50])]),
          ])
        : write("Button", action);
    const region = element("Other", screenBox, {
      name: "PopoverDismissRegion",
      label: "dismiss popup",
    });
    page.push(() =>
      plan.over === "alert"
        ? element("Alert", frame, {}, [content()])
        : element("Other", screenBox, {}, [region, element("Popover", frame, {}, [content()])]),
    );
  }

  const main = element(
    "Window",
    screenBox,
    {},
    page.map((part) => part()),
  );
  return {
    screenXml: element("Application", screenBox, { label: "App" }, [
      main,
      ...windows.map((each) => each()),
    ]),
    things: drawn
      .filter(({ label }) => label !== "")
      .map((thing) => ({
        label: thing.label,
        paintedShare: area(thing.painted) / area(thing.box),
        isWhollyFree:
          area(thing.painted) === area(thing.box) &&
          !drawn
            .slice(drawn.indexOf(thing) + 1)
            .some(({ painted }) => area(cut(painted, thing.box)) > 0),
        liesOnAButton: drawn.some(
          (other) =>
            other !== thing &&
            other.label.startsWith("Button") &&
            area(cut(other.box, thing.box)) > 0,
        ),
      })),
    labelAt: (x: number, y: number) => touchedAt(x, y)?.label,
  };
}

function cut([x, y, width, height]: Box, [left, top, across, down]: Box): Box {
  const [fromX, fromY] = [Math.max(x, left), Math.max(y, top)];
  const [toX, toY] = [Math.min(x + width, left + across), Math.min(y + height, top + down)];
  return [fromX, fromY, Math.max(0, toX - fromX), Math.max(0, toY - fromY)];
}

function area([, , width, height]: Box) {
  return width * height;
}

function holds([left, top, width, height]: Box, x: number, y: number) {
  return x >= left && x < left + width && y >= top && y < top + height;
}
