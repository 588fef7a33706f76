import { describe, expect, test } from "vitest";
import { connect, drag, finger, openApp, press, slowDrag } from "./wda-client.js";

const low = { x: 200, y: 700 };
const high = { x: 200, y: 300 };

describe("transitions", () => {
  test("a pushed screen slides for 350 ms, with both screens in the tree", async () => {
    const { phone, nodes, touch, value } = await openApp("list");
    await touch("Row 3");
    const startMs = phone.now();
    await value("GET /window/size");
    const sliding = await nodes();
    const xOf = (name: string) => sliding.find((node) => node.name === name).rect.x;
    expect(xOf("Row 3")).toBeLessThan(0);
    expect(xOf("Details for Row 3")).toBe(Math.floor(20 + 402 * (180 / 350) ** 2));
    expect(phone.now() - startMs).toBeGreaterThan(350);
    expect((await nodes()).map(({ name }) => name)).not.toContain("Row 3");
  });

  test.each([
    ["list", ["Row 3"], 350],
    ["list", ["Row 3", "BackButton"], 350],
    ["signin", ["email"], 250],
    ["signin", ["email", "Return"], 250],
    ["shop", ["featured-1", "share"], 350],
  ])("in %s, %j is at rest after %i ms", async (app, ids, ms) => {
    const { phone, touch } = await openApp(app);
    await touch(...ids);
    const startMs = phone.now();
    await phone.whenAtRest();
    expect(phone.now() - startMs).toBeCloseTo(ms, 1);
  });

  test("the keyboard starts below the screen", async () => {
    const { nodes, touch } = await openApp("signin");
    const keyboardY = async () => (await nodes()).find(({ type }) => type === "Keyboard").rect.y;
    await touch("email");
    expect(await keyboardY()).toBe(874);
    expect(await keyboardY()).toBe(874 - 291);
  });

  test("a touch during one lands on what is there at that instant", async () => {
    const { phone, value } = await openApp("list");
    const pause = { type: "pause", duration: 100 };
    await value("POST /actions", finger(...press(high), pause, ...press({ x: 390, y: 76 }), pause));
    expect(phone.taps.map(({ hit }) => hit?.name)).toEqual([null, "Details"]);
    expect(phone.taps[1].hit?.rect.x).toBeGreaterThan(100);
  });

  test("an app that is opening takes no touch", async () => {
    const { phone, value } = await connect({ now: () => 0 });
    const icon = phone.locate({ id: "Counter" })?.center ?? low;
    await value("POST /actions", finger(...press(icon), ...press({ x: 200, y: 270 })));
    expect(phone.taps[1]).toMatchObject({ bundleId: "dev.tapfleet.counter", hit: undefined });
    expect(phone.state.counter.count).toBe(0);
  });
});

describe("scrolling", () => {
  test("coasts for about two seconds after a fling", async () => {
    const { phone, value } = await openApp("list");
    await value("POST /actions", drag(low, high));
    expect(phone.state.list.scrollOffset).toBe(390);
    const liftedAtMs = phone.now();
    await phone.whenAtRest();
    expect(phone.now() - liftedAtMs).toBeCloseTo(1895, -1);
    expect(phone.state.list.scrollOffset).toBe(390 + 651);
  });

  test("coasts after a pause too, but not after a slow last point", async () => {
    const { phone, value } = await openApp("list");
    await value("POST /actions", slowDrag(low, high));
    await phone.whenAtRest();
    expect(phone.state.list.scrollOffset).toBe(390);

    const items = drag(low, high).actions[0].actions;
    await value(
      "POST /actions",
      finger(...items.toSpliced(-1, 0, { type: "pause", duration: 900 })),
    );
    await phone.whenAtRest();
    expect(phone.state.list.scrollOffset).toBe(2 * 390 + 651);
  });

  test("a touch on a coasting list only stops it", async () => {
    const { phone, value } = await openApp("list");
    await value("POST /actions", drag(low, high));
    await value("POST /actions", finger(...press(high)));
    const stopped = phone.state.list;
    await phone.whenAtRest();
    expect(phone.state.list).toEqual({ scrollOffset: stopped.scrollOffset, openRow: undefined });
    expect(stopped.scrollOffset).toBeLessThan(390 + 651);
    expect(phone.taps).toMatchObject([{ hit: { type: "XCUIElementTypeTable" } }]);
  });

  test("is at rest at once when the content is at its end", async () => {
    const { configure, costOf } = await openApp("list");
    await configure({ animationCoolOffTimeout: 2 });
    expect(await costOf("POST /actions", drag(high, low))).toBe(430 + 300);
  });

  test("follows the finger while it is down", async () => {
    let nowMs = 0;
    const { phone, send } = await openApp("list", { now: () => nowMs });
    phone.setLatency({ realTime: true, timing: { actionsMs: 0 } });
    const slowMove = { type: "pointerMove", duration: 40_000, ...high };
    const gesture = finger({ type: "pointerMove", ...low }, slowMove, { type: "pointerUp" });
    const arrived = phone.nextRequest("POST /actions");
    const reply = send("POST /actions", gesture).catch(() => "cut off");
    await arrived;
    await send("GET /screenshot");
    nowMs = 20_000;
    expect(phone.state.list.scrollOffset).toBe(190);
    phone.faults.kill();
    expect(await reply).toBe("cut off");
  });

  test("a finger that moves no more than ten points taps", async () => {
    const { phone, value } = await openApp("list");
    await value("POST /actions", drag(high, { x: 200, y: 290 }));
    expect(phone.state.list).toEqual({ scrollOffset: 0, openRow: 5 });
  });
});
