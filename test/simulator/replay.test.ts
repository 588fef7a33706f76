import { expect, test } from "vitest";
import { connect } from "./wda-client.js";

type Frame = [x: number, y: number, width: number, height: number];

const screen: Frame = [0, 0, 402, 874];
const hidden = 'visible="false"';

function view(
  type: string,
  label: string,
  frame: Frame,
  children: string[] = [],
  more = 'visible="true"',
) {
  const [x, y, width, height] = frame;
  const names = label ? `name="${label}" label="${label}"` : "";
  const tag = `XCUIElementType${type}`;
  return `<${tag} ${names} ${more} x="${x}" y="${y}" width="${width}" height="${height}">${children.join("")}</${tag}>`;
}

async function replay(...views: string[]) {
  const screenXml = view("Application", "Atlas", screen, [view("Window", "", screen, views)]);
  const wda = await connect({ screenXml });
  const hitAt = async (x: number, y: number) => {
    await wda.value("POST /wda/tap", { x, y });
    const hit = wda.phone.taps.at(-1)?.hit;
    return hit?.name ?? hit?.type.replace("XCUIElementType", "");
  };
  return { ...wda, hitAt };
}

test("later siblings lie on top, bars above them, and plain containers let touches through", async () => {
  const { hitAt } = await replay(
    view("NavigationBar", "Maps", [0, 54, 402, 44]),
    view("Button", "Small", [10, 200, 40, 40]),
    view("Button", "Large", [0, 60, 300, 300]),
    view("Other", "", screen),
  );
  expect([await hitAt(20, 220), await hitAt(20, 70)]).toEqual(["Large", "Maps"]);
});

test("what is flagged hidden is drawn and touched, except a screen-sized bar", async () => {
  const { phone, hitAt, node } = await replay(
    view("Button", "Route", [20, 200, 100, 40], [], hidden),
    view("Toolbar", "Tools", screen, [view("Button", "Pin", [20, 800, 100, 40])], hidden),
  );
  expect((await node("Route")).isVisible).toBe("0");
  expect(phone.visibleTexts()).toEqual(["Route", "Pin"]);
  expect([await hitAt(30, 210), await hitAt(30, 810)]).toEqual(["Route", "Pin"]);
});

test("stale frames and scroll indicators in a table are neither drawn nor touched", async () => {
  const { phone, hitAt, node } = await replay(
    view("Table", "", screen, [
      view("Cell", "Oslo", [0, 100, 402, 44]),
      view("Cell", "", [0, 900, 402, 44], [view("StaticText", "Lima", [0, 300, 90, 20])], hidden),
      view(
        "Other",
        "",
        [0, 100, 402, 30],
        [view("StaticText", "Footer", [0, 100, 402, 30], [], hidden)],
      ),
      view("Other", "Vertical scroll bar", [369, 0, 30, 874], [], 'value="0%" visible="true"'),
    ]),
  );
  expect((await node("Lima")).rect.y).toBe(300);
  expect(phone.visibleTexts()).toEqual(["Oslo"]);
  expect([await hitAt(9, 110), await hitAt(380, 110), await hitAt(9, 310)]).toEqual([
    "Oslo",
    "Oslo",
    "Table",
  ]);
});

test("an alert takes every touch, wherever it is in the tree", async () => {
  const { phone, hitAt } = await replay(
    view("Alert", "Offline", [66, 380, 270, 120], [view("Button", "OK", [66, 456, 270, 44])]),
    view("Button", "Route", [20, 200, 100, 40], [], hidden),
  );
  expect(phone.visibleTexts()).toEqual(["Offline", "OK"]);
  expect([await hitAt(30, 210), await hitAt(200, 470)]).toEqual(["Offline", "OK"]);
});

test("remote content is hit at its true place, and a popover's region takes the rest", async () => {
  const sheet: Frame = [8, 600, 386, 260];
  const content = view("Other", "", [0, 0, 386, 260], [view("Button", "Print", [12, 40, 90, 60])]);
  const { hitAt, node } = await replay(
    view("Button", "Route", [20, 40, 100, 60]),
    view("Other", "", screen, [], 'name="PopoverDismissRegion"'),
    view("Popover", "", sheet, [view("Other", "", sheet, [content])]),
  );
  expect((await node("Print")).rect).toMatchObject({ x: 12, y: 40 });
  expect([await hitAt(60, 670), await hitAt(60, 70), await hitAt(300, 800)]).toEqual([
    "Print",
    "PopoverDismissRegion",
    "Popover",
  ]);
});

test("the capture opens in place of Settings", async () => {
  const { phone, value } = await replay(view("Button", "Route", [20, 200, 100, 40]));
  await value("POST /wda/apps/launch", { bundleId: "com.apple.Preferences" });
  expect(phone.visibleTexts()).toEqual(["Route"]);
});
