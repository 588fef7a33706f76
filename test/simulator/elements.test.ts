import { describe, expect, test } from "vitest";
import { connect, failure, finger, press } from "./wda-client.js";

async function openLab() {
  const wda = await connect({ labTiming: { movingMs: 0, lateMs: 0 } });
  await wda.launch("lab");
  return wda;
}

describe("locators", () => {
  test.each([
    ["accessibility id", "off-screen", ["off-screen"]],
    ["class name", "XCUIElementTypeTextField", ["note"]],
    ["link text", "placeholderValue=Note", ["note"]],
    ["partial link text", "-keyb", ["under-keyboard"]],
    ["predicate string", 'type == "XCUIElementTypeButton" AND visible == 0', ["off-screen"]],
    [
      "predicate string",
      "accessible == YES && (selected = 1 OR !(isEnabled == true))",
      ["disabled", "selected"],
    ],
    ["predicate string", "name BEGINSWITH[cd] 'DÓUBLE-'", ["double-tap"]],
    ["predicate string", "name LIKE 'l???-*t' or name IN {'pager', 'no'}", ["last-event", "pager"]],
    ["predicate string", "wdName MATCHES[c] '\\\\S+-PRESS' AND rect.x > 100", ["long-press"]],
    ["predicate string", "name MATCHES 'ate'", []],
    ["class chain", "**/XCUIElementTypeButton[-1]", ["off-screen"]],
    ["class chain", '**/XCUIElementTypeScrollView/*[`name CONTAINS "-"`][2]', ["show-alert"]],
    ["class chain", '**/XCUIElementTypeButton[$value == "Late"$]', ["late"]],
    ["class chain", "XCUIElementTypeButton", []],
    ["xpath", '//*[@label="Page 1"]/..', ["pager"]],
    ["xpath", '//XCUIElementTypeButton[@value="1" or @enabled="false"]', ["disabled", "selected"]],
  ])("%s: %s", async (using, locator, names) => {
    const { value } = await openLab();
    const settings = {
      shouldUseCompactResponses: false,
      elementResponseAttributes: "attribute/name",
    };
    await value("POST /appium/settings", { settings });
    const found = await value("POST /elements", { using, value: locator });
    expect(found.map((element) => element["attribute/name"])).toEqual(names);
  });

  test.each([
    ["name", "nothing", 404, "no such element", "using 'name', value 'nothing'"],
    ["-ios predicate string", "x", 400, "invalid argument", "Invalid locator requested"],
    ["class name", "Button", 400, "invalid argument", "Did you mean XCUIElementTypeButton?"],
    ["class chain", "**/XCUIElementTypeCell[0]", 400, "invalid selector", "Cannot parse"],
    ["xpath", "//[", 400, "invalid selector", "Cannot evaluate results"],
    ["predicate string", "name ==", 500, "unknown error", "Unable to parse"],
    ["predicate string", "colour == 1", 500, "unknown error", "'colour' is unknown"],
  ])("%s: %s fails", async (using, value, status, error, message) => {
    const { send } = await openLab();
    expect(await send("POST /element", { using, value })).toMatchObject(
      failure(status, error, expect.stringContaining(message)),
    );
  });

  test("a search from an element stays inside it", async () => {
    const { find, value } = await openLab();
    const locator = { using: "xpath", value: "//XCUIElementTypeStaticText" };
    const found = await value(`POST /element/${await find("pager")}/elements`, locator);
    expect(found).toHaveLength(1);
    expect(await value(`GET /element/${found[0].ELEMENT}/text`)).toBe("Page 1");
  });
});

describe("element commands", () => {
  test("value appends, key codes land as glyphs, and clear brings back the placeholder", async () => {
    const { phone, find, value } = await openLab();
    const note = await find("note");
    await value(`POST /element/${note}/value`, { text: "ab", frequency: 2 });
    await value(`POST /element/${note}/value`, { value: ["c", "\uE007"], text: "ignored" });
    expect(phone.state.lab.note).toBe("abc\uE007");
    expect(phone.taps).toHaveLength(1);
    expect((await value("GET /element/active")).ELEMENT).toBe(note);
    await value(`POST /element/${note}/clear`);
    expect(await value(`GET /element/${note}/text`)).toBe("Note");
  });

  test("click scrolls to an element, and a W3C action does not", async () => {
    const { phone, find, value } = await openLab();
    const id = await find("off-screen");
    expect(await value(`GET /element/${id}/displayed`)).toBe(false);
    await value("POST /actions", finger(...press({ origin: { ELEMENT: id }, x: 0, y: 0 })));
    expect(phone.state.lab.events).toEqual([]);
    await value(`POST /element/${id}/click`);
    expect(phone.state.lab.events).toEqual(["off-screen"]);
  });

  test("an id lasts until the app restarts", async () => {
    const { find, launch, send, tap, value } = await connect();
    await launch("counter");
    const id = await find("count");
    expect(id).toMatch(/^[0-9A-F]{8}-0000-0000-[0-9A-F]{4}-0{12}$/);
    await tap("increment");
    expect(await find("count")).toBe(id);
    expect(await value(`GET /element/${id}/name`)).toBe("XCUIElementTypeStaticText");

    await value("POST /wda/apps/terminate", { bundleId: "dev.tapfleet.counter" });
    await launch("counter");
    expect(await send(`GET /element/${id}/text`)).toMatchObject(
      failure(404, "stale element reference", expect.stringContaining("previously found")),
    );
    expect((await send("GET /element/0/text")).value.message).toContain("internal cache");
  });
});
