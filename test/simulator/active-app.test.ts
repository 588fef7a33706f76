import { describe, expect, test } from "vitest";
import { connect, failure, finger, openApp, press } from "./wda-client.js";

const springboard = "com.apple.springboard";
const counter = "dev.tapfleet.counter";

async function activeAppOf({ value }: Awaited<ReturnType<typeof connect>>) {
  return (await value("GET /wda/activeAppInfo")).bundleId;
}

describe("a banner", () => {
  test("makes SpringBoard the active app while it lies under the detection point", async () => {
    const wda = await openApp("counter");
    const { phone, configure, node, value } = wda;
    phone.faults.showBanner({ title: "Mail", text: "Lunch?", ms: 60_000 });
    expect(await value("GET /wda/apps/list")).toMatchObject([
      { bundleId: counter },
      { bundleId: springboard },
    ]);
    expect(await activeAppOf(wda)).toBe(springboard);
    expect(await node("Lunch?")).toBeDefined();
    expect(await value("POST /elements", { using: "id", value: "increment" })).toEqual([]);

    await configure({ activeAppDetectionPoint: "200, 400" });
    expect(await activeAppOf(wda)).toBe(counter);
    expect(await node("Lunch?")).toBeUndefined();
    expect(phone.visibleTexts()).toEqual(["Count: 0", "Add one", "Mail", "Lunch?"]);
  });

  test("takes the touches that land on it, and leaves when its time is up", async () => {
    const { phone, touch, value } = await openApp("counter");
    phone.faults.showBanner();
    await touch("increment");
    await value("POST /actions", finger(...press({ x: 200, y: 76 })));
    expect(phone.taps.map(({ bundleId }) => bundleId)).toEqual([counter, springboard]);

    phone.faults.showBanner({ ms: 100 });
    expect(phone.state.banner).toBe("Messages");
    await value("GET /window/size");
    expect(await value("GET /wda/apps/list")).toHaveLength(1);
  });

  test("does not displace an app that the session names", async () => {
    const wda = await connect({ now: () => 0 }, { bundleId: counter });
    wda.phone.faults.showBanner();
    expect(await activeAppOf(wda)).toBe(counter);
    expect((await wda.root("GET /wda/activeAppInfo")).value.bundleId).toBe(springboard);
    await wda.configure({ respectSystemAlerts: true });
    expect(await activeAppOf(wda)).toBe(springboard);
    await wda.configure({ defaultActiveApplication: counter });
    expect(await activeAppOf(wda)).toBe(counter);
  });
});

test("defaultActiveApplication counts only while that app is in front", async () => {
  const wda = await openApp("counter");
  await wda.configure({ defaultActiveApplication: counter });
  await wda.launch("list");
  expect(await activeAppOf(wda)).toBe("dev.tapfleet.list");
});

test("the detection point must be two numbers, and outlasts the session", async () => {
  const { phone, configure, root, send } = await connect();
  expect(
    await send("POST /appium/settings", { settings: { activeAppDetectionPoint: "9" } }),
  ).toMatchObject(failure(400, "invalid argument", expect.stringContaining("single comma")));
  await configure({ activeAppDetectionPoint: "9,300" });
  await root("POST /session", { capabilities: {} });
  expect(phone.state.settings.activeAppDetectionPoint).toBe("9.00,300.00");
});

test.each([
  ["xml", /bundleId="dev.tapfleet.counter"[^]*Add one/, /bundleId="dev.tapfleet.list"/],
  ["json", /"label":"Counter".*Add one/, /"label":"List"/],
])("straight after a launch, the %s source is the previous app's", async (format, stale, fresh) => {
  const wda = await connect({ now: () => 0 });
  const source = async () => {
    const value = await wda.value(`GET /source?format=${format}`);
    return format === "xml" ? value : JSON.stringify(value);
  };
  await wda.launch("counter");
  await wda.value("POST /wda/apps/launch", { bundleId: "dev.tapfleet.list" });
  expect(await activeAppOf(wda)).toBe("dev.tapfleet.list");
  expect(await source()).toMatch(stale);
  await wda.phone.whenAtRest();
  expect(await source()).toMatch(fresh);
});

test.each([
  ["unseen", counter, 1],
  ["in front", springboard, 2],
] as const)(
  "with system alerts %s, the active app is %s",
  async (systemAlerts, bundleId, count) => {
    const wda = await openApp("counter", { systemAlerts });
    wda.phone.faults.showSystemAlert();
    expect(await activeAppOf(wda)).toBe(bundleId);
    expect(await wda.value("GET /wda/apps/list")).toHaveLength(count);
    expect((await wda.node("Later")) !== undefined).toBe(bundleId === springboard);
  },
);
