import { readFileSync } from "node:fs";
import { PNG } from "pngjs";
import { describe, expect, test } from "vitest";
import { PageSourceError, startSimulatedPhone } from "../../simulator/index.js";
import { connect, failure, openApp, pngSize } from "./wda-client.js";

describe("page source", () => {
  test("XML keeps WDA's attribute order and leaves out what is null or excluded", async () => {
    const { launch, value } = await connect();
    await launch("counter");
    const xml = await value("GET /source");
    expect(xml).toMatch(
      /^<\?xml .*\n<XCUIElementTypeApplication .* bundleId="dev.tapfleet.counter">/,
    );
    expect(xml).toContain(
      '<XCUIElementTypeButton type="XCUIElementTypeButton" name="increment" label="Add one" enabled="true" visible="true" accessible="true" x="24" y="244" width="354" height="50" index="2" traits="Button">',
    );
    const scoped = await value("GET /source?scope=AppiumAUT&excluded_attributes=visible,index");
    expect(scoped).toContain("<AppiumAUT>\n  <XCUIElementTypeApplication");
    expect(scoped).not.toMatch(/visible=|index=/);
  });

  test("JSON has flags as text, outward-rounded rects and no children on leaves", async () => {
    const { launch, node, value } = await connect();
    await launch("list");
    const row = await node("Row 1");
    expect(row).toMatchObject({
      type: "StaticText",
      rawIdentifier: null,
      isVisible: "1",
      isFocused: "0",
      frame: "{{20, 109}, {120, 22}}",
      nativeFrame: "{{20, 109.5}, {120, 21}}",
    });
    expect(row).not.toHaveProperty("children");
    const lean = await value("GET /source?format=json&excluded_attributes=visible,isEnabled");
    expect(lean).not.toHaveProperty("isVisible");
    expect(lean).toHaveProperty("isEnabled");
  });

  test("a low snapshotMaxDepth silently drops elements", async () => {
    const { launch, node, value } = await connect();
    await launch("counter");
    await value("POST /appium/settings", { settings: { snapshotMaxDepth: 4 } });
    expect(await node("increment")).toBeUndefined();
  });

  test("an unknown format is refused", async () => {
    const { send } = await connect();
    expect(await send("GET /source?format=yaml")).toMatchObject(
      failure(400, "invalid argument", expect.stringContaining("Unknown source format 'yaml'")),
    );
  });
});

describe("screenshots", () => {
  test("are in pixels while sizes are in points, and both follow the orientation", async () => {
    const { launch, value } = await connect();
    expect(await value("GET /window/size")).toEqual({ width: 402, height: 874 });
    expect(pngSize(await value("GET /screenshot"))).toEqual([1206, 2622]);
    await launch("counter");
    await value("POST /orientation", { orientation: "LANDSCAPE" });
    expect(await value("GET /window/size")).toEqual({ width: 874, height: 402 });
    expect(pngSize(await value("GET /screenshot"))).toEqual([2622, 1206]);
  });

  test("change when only a text does", async () => {
    const { launch, tap, find, value } = await connect({ model: "iPhone SE" });
    await launch("counter");
    const before = await value("GET /screenshot");
    expect(pngSize(before)).toEqual([750, 1334]);
    expect(await value("GET /screenshot")).toBe(before);
    await tap("increment");
    expect(await value("GET /screenshot")).not.toBe(before);
    const button = await find("increment");
    expect(pngSize(await value(`GET /element/${button}/screenshot`))).toEqual([654, 100]);
  });

  test("are dimmed by a fifth behind an alert, whether the app's or the system's", async () => {
    const { phone, touch, value } = await openApp("lab", { model: "iPhone SE" });
    const lastPixel = async () => {
      const { data } = PNG.sync.read(Buffer.from(await value("GET /screenshot"), "base64"));
      return [...data.subarray(-4, -1)];
    };
    expect(await lastPixel()).toEqual([255, 255, 255]);
    await touch("show-alert");
    expect(await lastPixel()).toEqual([204, 204, 204]);
    await touch("OK");
    phone.faults.showSystemAlert();
    expect(await lastPixel()).toEqual([204, 204, 204]);
  });

  test("show a caret that blinks once a second", async () => {
    const { touch, value } = await openApp("signin", {
      latency: { timing: { screenshotMs: 500 } },
    });
    await touch("email");
    await value("GET /screenshot");
    const first = await value("GET /screenshot");
    expect((await value("GET /screenshot")) === first).toBe(false);
    expect((await value("GET /screenshot")) === first).toBe(true);
  });
});

describe("replay", () => {
  const wrapped = readFileSync(new URL("fixtures/captured-screen.xml", import.meta.url), "utf8");

  test.each([
    ["with", wrapped],
    ["without", wrapped.replace(/<\/?AppiumAUT>/g, "")],
  ])("records what each tap hit in a source %s a wrapper", async (_, screenXml) => {
    const { phone, value } = await connect({ screenXml });
    expect(await value("GET /wda/screen")).toMatchObject({ screenSize: { height: 667 }, scale: 2 });
    await value("POST /wda/apps/launch", { bundleId: "com.example.anything" });
    await value("POST /wda/tap", { x: 330, y: 45 });
    await value("POST /wda/tap", { x: 40, y: 95 });
    await value("POST /wda/tap", { x: 200, y: 95 });
    await value("POST /wda/tap", { x: 200, y: 500 });
    expect(phone.taps.map(({ hit }) => hit?.label ?? hit?.type)).toEqual([
      "Edit",
      "Hidden",
      "Salt & pepper",
      "XCUIElementTypeTable",
    ]);
    expect(await value("GET /source")).toContain('name="shelf" label="Salt &amp; pepper"');
  });

  test.each([
    ["", /not well-formed/],
    ["<a><b></a>", /not well-formed/],
    ["<html/>", /no XCUIElementTypeApplication/],
    ["<XCUIElementTypeApplication/>", /no width/],
    ['<XCUIElementTypeApplication x="left"/>', /"x" on line 1/],
  ])("refuses %j", async (screenXml, message) => {
    const started = startSimulatedPhone({ screenXml });
    await expect(started).rejects.toThrow(PageSourceError);
    await expect(started).rejects.toThrow(message);
  });
});
