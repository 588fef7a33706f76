import { expect, test } from "vitest";
import { connect, failure, finger, press } from "./wda-client.js";

const tapItems = press({ x: 200, y: 270 });
const touchSource = finger(...tapItems).actions[0];

function keys(...actions: object[]) {
  return { type: "key", id: "keys", actions };
}

function stroke(value: string) {
  return ["keyDown", "keyUp"].map((type) => ({ type, value }));
}

test.each([
  [{ ...touchSource, id: "" }, "id field is missing"],
  [touchSource, "is not unique"],
  [{ ...touchSource, id: "g", parameters: undefined }, "'mouse' is given instead"],
  [{ type: "none", id: "g", actions: [{ type: "pause" }] }, "'none' is given instead"],
  [{ ...touchSource, id: "g", actions: [{ type: "pointerDown" }] }, "must be preceded by"],
  [{ ...touchSource, id: "g", actions: [{ type: "pointerMove", x: 1 }] }, "Both 'x' and 'y'"],
  [{ ...touchSource, id: "g", actions: press({ x: 1, y: 1 }, -1) }, "valid positive number"],
  [keys({ type: "keyDown", value: "a" }), "closing Key Up"],
  [keys({ type: "keyUp", value: "a" }), "not balanced"],
])("a malformed source stops the whole request: %#", async (source, message) => {
  const { phone, send } = await connect();
  expect(await send("POST /actions", { actions: [touchSource, source] })).toMatchObject(
    failure(500, "unknown error", expect.stringContaining(message)),
  );
  expect(phone.taps).toEqual([]);
});

test("the first move opens the touch, so a second move before the press is a drag", async () => {
  const { phone, value } = await connect();
  await value("POST /actions", finger({ type: "pointerMove", x: 5, y: 5 }, { type: "pointerUp" }));
  const moveOn = { type: "pointerMove", origin: "pointer", x: 0, y: 50 };
  await value("POST /actions", finger(tapItems[0], moveOn, { type: "pointerUp" }));
  expect(phone.taps).toMatchObject([{ x: 5, y: 5 }]);
  expect(phone.swipes).toMatchObject([{ to: { x: 200, y: 320 } }]);
});

test.each([
  ["16.12.7", 200],
  ["16.7.2", 500],
] as const)("WDA %s answers a leading pause with %i", async (wdaVersion, status) => {
  const { send } = await connect({ wdaVersion });
  const reply = await send("POST /actions", finger({ type: "pause", duration: 1 }, ...tapItems));
  expect(reply.status).toBe(status);
});

test("pixels sent as points succeed and miss", async () => {
  const { phone, launch, centerOf, value } = await connect();
  await launch("counter");
  const { x, y } = await centerOf("increment");
  await value("POST /wda/tap", { x: x * 3, y: y * 3 });
  expect(phone.taps).toMatchObject([{ hit: undefined }]);
  await value("POST /wda/tap", { x, y });
  expect(phone.state.counter.count).toBe(1);
});

test("key actions translate WebDriver's codes", async () => {
  const { phone, launch, tap, value } = await connect();
  await launch("signin");
  await tap("email");
  await value("POST /actions", {
    actions: [keys(...["a", "👍🏽", "\uE003", "\uE007"].flatMap(stroke))],
  });
  expect(phone.state).toMatchObject({ signIn: { email: "a" }, keyboardShown: false });
});

test("keys need an array but no focus, and the keyboard goes only by a named key", async () => {
  const { phone, launch, send, tap, type } = await connect();
  await launch("signin");
  await type("lost");
  await tap("email");
  expect((await send("POST /wda/keys", { value: "text" })).status).toBe(500);
  expect((await send("POST /wda/keyboard/dismiss")).status).toBe(400);
  expect((await send("POST /wda/keyboard/dismiss", { keyNames: ["return"] })).status).toBe(200);
  expect(phone.state).toMatchObject({ signIn: { email: "" }, keyboardShown: false });
});

test("WDA's own gestures take seconds, and offsets from an element's corner", async () => {
  const { phone, launch, centerOf, find, send, value } = await connect({
    labTiming: { movingMs: 0 },
  });
  await launch("lab");
  await value("POST /wda/doubleTap", await centerOf("double-tap"));
  await value("POST /wda/touchAndHold", { ...(await centerOf("long-press")), duration: 1 });
  await value(`POST /wda/element/${await find("covered")}/tap`, { x: 170, y: 30 });
  await value(`POST /wda/element/${await find("pager")}/swipe`, { direction: "left" });
  expect(phone.state.lab).toMatchObject({
    events: ["double-tap", "long-press", "covered"],
    page: 2,
  });
  expect(await send("POST /wda/tap", { x: 1 })).toMatchObject(
    failure(400, "invalid argument", "Both x and y coordinates must be provided"),
  );
});

test("scrolling goes by drag, direction or name", async () => {
  const { phone, launch, value } = await connect();
  await launch("list");
  await value("POST /wda/dragfromtoforduration", { fromX: 9, fromY: 500, toX: 9, toY: 400 });
  await value("POST /wda/scroll", { direction: "down", distance: 0.5 });
  // Each drag loses 10 points to the slop, and coasts for 235 more.
  expect(phone.state.list.scrollOffset).toBe(100 + 437 + 2 * (235 - 10));
  await value("POST /wda/scroll", { name: "Row 200" });
  expect(phone.visibleTexts()).toContain("Row 200");
});
