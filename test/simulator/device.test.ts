import { expect, test, vi } from "vitest";
import { connect, failure } from "./wda-client.js";

test("each phone has a vendor id of its own, which outlives WDA", async () => {
  const [first, second] = await Promise.all([connect(), connect()]);
  const { uuid } = await first.value("GET /wda/device/info");
  expect((await second.value("GET /wda/device/info")).uuid).not.toBe(uuid);
  first.phone.faults.restart();
  const again = await vi.waitFor(() => first.root("GET /wda/device/info"));
  expect(again.value.uuid).toBe(uuid);
});

test("apps move between the foreground, the background and not running", async () => {
  const { launch, send, value } = await connect();
  const app = { bundleId: "dev.tapfleet.list" };
  await launch("list");
  expect(await value("POST /wda/apps/state", app)).toBe(4);
  await value("POST /wda/pressButton", { name: "HOME" });
  expect(await value("POST /wda/apps/state", app)).toBe(3);
  expect((await value("GET /wda/activeAppInfo")).bundleId).toBe("com.apple.springboard");
  expect(await value("POST /wda/apps/terminate", app)).toBe(true);
  expect(await value("POST /wda/apps/terminate", app)).toBe(false);
  expect(await send("POST /wda/apps/launch", { bundleId: "x.y" })).toMatchObject(
    failure(400, "invalid argument", expect.stringContaining("'x.y' is not installed")),
  );
  expect((await send("POST /wda/pressButton", { name: "back" })).status).toBe(500);
});

test("the pasteboard works only with WDA's own app in front", async () => {
  const { phone, value } = await connect();
  const content = btoa("copied");
  await value("POST /wda/setPasteboard", { content });
  expect(phone.state.pasteboard).toBeUndefined();
  phone.openApp("com.facebook.WebDriverAgentRunner.xctrunner");
  await value("POST /wda/setPasteboard", { content });
  expect(await value("POST /wda/getPasteboard")).toBe(content);
  phone.openApp("dev.tapfleet.list");
  expect(await value("POST /wda/getPasteboard")).toBe("");
});

test("a location can be set and cleared, from iOS 16.4", async () => {
  const place = { latitude: 52.5, longitude: 13.4 };
  const { value } = await connect();
  await value("POST /wda/simulatedLocation", place);
  expect(await value("GET /wda/simulatedLocation")).toMatchObject(place);
  await value("DELETE /wda/simulatedLocation");
  expect((await value("GET /wda/simulatedLocation")).latitude).toBeNull();
  const old = await connect({ iosVersion: "15.8" });
  expect((await old.send("POST /wda/simulatedLocation", place)).status).toBe(500);
});

test("the home screen does not rotate", async () => {
  const { send } = await connect();
  expect(await send("POST /orientation", { orientation: "LANDSCAPE" })).toMatchObject(
    failure(500, "unknown error", "Unable To Rotate Device"),
  );
});

test("alert routes tell no alert from no such button", async () => {
  const { phone, send } = await connect();
  expect(await send("POST /alert/accept")).toMatchObject(
    failure(404, "no such alert", "No alert is open"),
  );
  phone.faults.showSystemAlert();
  expect(await send("POST /alert/accept", { name: "Yes" })).toMatchObject(
    failure(400, "invalid element state", expect.stringContaining("with label 'Yes'")),
  );
});

test("respectSystemAlerts shows SpringBoard's tree to a session for an app", async () => {
  const { phone, node, value } = await connect({}, { bundleId: "dev.tapfleet.counter" });
  phone.faults.showSystemAlert({ buttons: ["Fine"] });
  expect(await node("Fine")).toBeUndefined();
  await value("POST /appium/settings", { settings: { respectSystemAlerts: true } });
  expect(await node("Fine")).toBeDefined();
});

test("defaultAlertAction answers alerts by itself", async ({ onTestFinished }) => {
  vi.useFakeTimers({ toFake: ["setInterval", "clearInterval"] });
  onTestFinished(() => void vi.useRealTimers());
  const { phone } = await connect({}, { defaultAlertAction: "dismiss" });
  phone.faults.showSystemAlert({ buttons: ["No", "Yes"] });
  vi.advanceTimersByTime(2000);
  await phone.drained();
  expect(phone.taps.map(({ hit }) => hit?.label)).toEqual(["No"]);
});
