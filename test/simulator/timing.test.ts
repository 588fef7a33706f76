import { describe, expect, test } from "vitest";
import { timingModel } from "../../simulator/index.js";
import { connect, finger, openApp, press } from "./wda-client.js";

const cheap = "excluded_attributes=visible,accessible,nativeAccessibilityElement";
const blank = { x: 200, y: 700 };

describe("a call's cost", () => {
  test.each([
    ["GET /alert/text", undefined, 400],
    ["POST /alert/accept", {}, 400],
    ["GET /screenshot", undefined, 200],
    ["GET /window/size", undefined, 170],
    ["GET /element/active", undefined, 75],
    ["GET /wda/activeAppInfo", undefined, 40],
    ["GET /wda/apps/list", undefined, 40],
    ["POST /wda/apps/state", { bundleId: "dev.tapfleet.list" }, 40],
    ["POST /wda/apps/launch", { bundleId: "dev.tapfleet.list" }, 1200],
    ["POST /wda/apps/terminate", { bundleId: "dev.tapfleet.list" }, 350],
    ["POST /actions", finger(...press(blank, 120)), 430 + 120],
    ["POST /wda/tap", blank, 600 + 50],
    ["POST /wda/swipe", { direction: "up", velocity: 1000 }, 600 + 200],
    ["POST /wda/keys", { value: ["abcdef"] }, 430 + 100],
    ["POST /wda/keys", { value: ["abcdef"], frequency: 10 }, 430 + 600],
  ])("%s %j is %i ms", async (endpoint, body, ms) => {
    const { costOf } = await openApp("counter");
    expect(await costOf(endpoint, body)).toBe(ms);
  });

  test("grows with the nodes of a source, and with each costly attribute", async () => {
    const { nodes, costOf, configure } = await openApp("shop");
    const { length } = await nodes();
    expect(await costOf(`GET /source?format=json&${cheap}`)).toBeCloseTo(80 + 0.8 * length);
    expect(await costOf("GET /source?excluded_attributes=visible")).toBeCloseTo(80 + 5.8 * length);
    expect(await costOf("GET /source?format=json")).toBeCloseTo(80 + 10.8 * length);
    await configure({ includeHittableInPageSource: true });
    expect(await costOf("GET /source")).toBeCloseTo(80 + 15.8 * length);
    await configure({ snapshotMaxDepth: 1 });
    expect(await costOf(`GET /source?format=json&${cheap}`)).toBeCloseTo(80 + 0.8 * 2);
  });

  test.each([
    ["predicate string", "name == 'offer'", 0, 0],
    ["predicate string", "name == 'offer' AND visible == 1", 0, 5],
    ["predicate string", "name != 'offer' OR visible == 1 OR hittable == 1", 0, 5],
    ["predicate string", "visible == 1 AND name == 'offer'", 5, 0],
    ["class chain", "**/*[`name == 'offer' AND visible == 1 AND accessible == 1`]", 0, 10],
    ["xpath", "//*[@name='offer']", 0.3, 0],
    ["xpath", "//*[@name='offer' and @visible='true']", 5.3, 0],
  ])("of %s %s counts what is computed", async (using, value, perNodeMs, extraMs) => {
    const { nodes, costOf } = await openApp("shop");
    const { length } = await nodes();
    expect(await costOf("POST /elements", { using, value })).toBeCloseTo(
      80 + (0.5 + perNodeMs) * length + extraMs,
    );
  });

  test("includes the attributes of a find's results, and of one element", async () => {
    const { costOf, configure, find } = await openApp("shop");
    const query = { using: "predicate string", value: "name BEGINSWITH 'tab-'" };
    const compactMs = await costOf("POST /elements", query);
    await configure({ shouldUseCompactResponses: false, elementResponseAttributes: "rect,label" });
    expect(await costOf("POST /elements", query)).toBeCloseTo(compactMs + 5 * 2);
    await configure({ elementResponseAttributes: "displayed,attribute/hittable" });
    expect(await costOf("POST /elements", query)).toBeCloseTo(compactMs + 5 * 12);

    const offer = await find("offer");
    expect(await costOf(`GET /element/${offer}/rect`)).toBe(75);
    expect(await costOf(`GET /element/${offer}/displayed`)).toBe(80);
  });

  test("of answering an alert adds a click", async () => {
    const { phone, costOf } = await openApp("counter");
    phone.faults.showSystemAlert();
    expect(await costOf("POST /alert/dismiss")).toBe(400 + 600 + 50);
  });
});

describe("WDA's waits", () => {
  test("last until a transition ends", async () => {
    const { configure, costOf } = await openApp("list");
    await configure({ animationCoolOffTimeout: 2 });
    expect(await costOf("POST /actions", finger(...press(blank)))).toBe(430 + 100 + 350);
  });

  test("are paid in full while a spinner spins, and do not cap each other", async () => {
    const { phone, configure, costOf, find, touch } = await openApp("shop");
    await touch("tab-account", "track-order");
    await phone.whenAtRest();
    const xmlMs = await costOf(`GET /source?${cheap}`);
    await configure({ animationCoolOffTimeout: 2 });
    expect(await costOf(`GET /source?${cheap}`)).toBeCloseTo(xmlMs + 2000);
    expect(await costOf(`GET /source?format=json&${cheap}`)).toBeCloseTo(xmlMs);
    expect(await costOf("POST /actions", finger(...press({ x: 5, y: 200 })))).toBe(530 + 2000);
    await configure({ waitForIdleTimeout: 10 });
    expect(await costOf(`POST /element/${await find("refresh")}/click`)).toBe(650 + 2 * 10_000);
  });
});

describe("within a call", () => {
  test("a source shows the screen as it was at the start", async () => {
    const { phone, node } = await connect({ now: () => 0 });
    phone.openApp("dev.tapfleet.shop");
    expect(await node("offer")).toBeUndefined();
    expect(phone.locate({ id: "offer" })).toBeDefined();
  });

  test("a click aims at the start, and so misses what moves unless it waits for idle", async () => {
    const { phone, configure, find, value } = await connect({ now: () => 0 });
    await configure({ waitForIdleTimeout: 0 });
    phone.openApp("dev.tapfleet.lab");
    await value(`POST /element/${await find("moving")}/click`);
    expect(phone.taps).toMatchObject([{ hit: { type: "XCUIElementTypeScrollView" } }]);
    await configure({ waitForIdleTimeout: 10 });
    await value(`POST /element/${await find("moving")}/click`);
    expect(phone.state.lab.events).toEqual(["moving"]);
  });
});

test("in real time a call takes its cost, and the clock never goes back", async () => {
  const { phone, value } = await connect();
  await value("POST /wda/apps/launch", { bundleId: "dev.tapfleet.counter" });
  const [phoneStartMs, realStartMs] = [phone.now(), performance.now()];
  expect(phoneStartMs - realStartMs).toBeGreaterThan(timingModel.launchMs);

  phone.setLatency({ realTime: true, timing: { windowSizeMs: 60 } });
  await value("GET /window/size");
  const realMs = performance.now() - realStartMs;
  expect(realMs).toBeGreaterThanOrEqual(60);
  expect(phone.now() - phoneStartMs).toBeGreaterThanOrEqual(realMs);
});
