import { once } from "node:events";
import { get } from "node:http";
import { expect, test } from "vitest";
import { connect, failure, openApp } from "./wda-client.js";

async function openCounter(capabilities = {}) {
  const wda = await connect({}, capabilities);
  await wda.launch("counter");
  return {
    ...wda,
    faults: wda.phone.faults,
    addOne: () => wda.send("POST /wda/tap", { x: 200, y: 270 }),
  };
}

/** On a new connection, so that no pooled socket hides how connecting fails. */
async function probe(url: string) {
  try {
    const [response] = await once(get(`${url}/status`, { agent: false }), "response");
    return response.resume().statusCode;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code;
  }
}

test("a wedged WDA says it is ready, and a restart forgets its queue", async () => {
  const { phone, faults, addOne } = await openCounter();
  const recover = faults.wedge();
  const tap = addOne();
  await phone.waitForRequest("POST /wda/tap");
  expect(await probe(phone.url)).toBe(200);
  faults.restart();
  recover();
  await expect(tap).rejects.toThrow();
  expect(phone.state).toMatchObject({ sessionId: null, counter: { total: 0 } });
});

test("dead WDA resets connections, and a dead forwarder refuses them", async () => {
  const { phone, faults } = await openCounter();
  faults.kill();
  expect(await probe(phone.url)).toBe("ECONNRESET");
  faults.restart();
  const reopen = await faults.refuseConnections();
  expect(await probe(phone.url)).toBe("ECONNREFUSED");
  await reopen();
  expect(await probe(phone.url)).toBe(200);
});

test("/wda/shutdown answers, then ends WDA", async () => {
  const { phone } = await connect();
  expect(await (await fetch(`${phone.url}/wda/shutdown`)).text()).toBe("Shutting down");
  expect(await probe(phone.url)).toBe("ECONNRESET");
});

test.each([true, false])("a crash during a tap, applied: %s", async (applied) => {
  const { phone, faults, addOne } = await openCounter();
  void faults.crashDuring("POST /wda/tap", { applied });
  await expect(addOne()).rejects.toThrow();
  expect(await probe(phone.url)).toBe(200);
  expect(await addOne()).toMatchObject(
    failure(404, "invalid session id", "Session does not exist"),
  );
  expect(phone.state.counter.total).toBe(Number(applied));
});

test.each([
  ["dropReply", 2],
  ["dropRequest", 1],
] as const)("%s strikes once and spares the session", async (fault, total) => {
  const { phone, faults, addOne } = await openCounter();
  const struck = faults[fault](/tap$/);
  await expect(addOne()).rejects.toThrow();
  expect((await struck).method).toBe("POST");
  expect((await addOne()).status).toBe(200);
  expect(phone.state.counter.total).toBe(total);
});

test("a reply can be held after its tap has happened", async () => {
  const { phone, faults, addOne } = await openCounter();
  const hold = faults.hold(({ body }) => body.x === 200, { applied: true });
  const tap = addOne();
  await hold.reached;
  expect(phone.state.counter.total).toBe(1);
  hold.release();
  expect((await tap).status).toBe(200);
  expect(phone.state.counter.total).toBe(1);
});

test("a stolen session shows in /status", async () => {
  const { faults, root, addOne } = await openCounter();
  const thief = faults.stealSession();
  expect((await addOne()).value.error).toBe("invalid session id");
  expect((await root("GET /status")).sessionId).toBe(thief);
});

test("slowness is per route, or grows with each request", async () => {
  const { faults, send } = await openCounter();
  faults.delay("GET /source", 40);
  faults.degrade(15);
  const startMs = performance.now();
  await send("GET /source");
  await send("GET /wda/locked");
  expect(performance.now() - startMs).toBeGreaterThan(40 + 15 + 30 - 5);
});

test("a frozen app hangs a read, unless there is a deadline", async () => {
  const { phone, faults, send, value } = await openCounter({ accessibilityDeadline: 5 });
  const recover = faults.freezeApp();
  expect((await send("GET /source")).value.message).toContain("unresponsive state");
  await value("POST /appium/settings", { settings: { accessibilityDeadline: 0 } });
  const arrived = phone.nextRequest("GET /source");
  const source = value("GET /source");
  await arrived;
  await probe(phone.url);
  phone.openApp("dev.tapfleet.signin");
  recover();
  expect(await source).toContain("Welcome");
});

test("a video feed fails screenshots and spares shallow snapshots", async () => {
  const { faults, send, value } = await openCounter();
  faults.stallSnapshots(15);
  expect((await send("GET /screenshot")).value.error).toBe("unable to capture screen");
  await value("POST /appium/settings", { settings: { snapshotMaxDepth: 15 } });
  expect(await value("GET /source")).toContain("Add one");
});

test("a locked phone launches nothing, and WDA cannot enter its passcode", async () => {
  const { phone, faults, root, send, value, launch } = await openCounter();
  faults.lock();
  await expect(launch("list")).rejects.toThrow("unlocked");
  await value("POST /wda/unlock");
  expect(phone.state.foregroundApp).toBe("dev.tapfleet.counter");

  faults.lock({ passcode: true });
  expect(await value("GET /wda/locked")).toBe(true);
  expect((await send("POST /wda/unlock")).value.message).toContain("Timed out while waiting");
  faults.restart();
  await probe(phone.url);
  expect((await root("GET /wda/locked")).value, "WDA missed the event").toBe(false);
});

test("typing drops a character, or stops part-way", async () => {
  const { phone, launch, tap, type } = await connect();
  await launch("signin");
  await tap("email");
  phone.faults.dropCharacter(1);
  await type("abc");
  phone.faults.interruptTyping(2);
  await expect(type("1234")).rejects.toThrow("Timed out waiting for key event");
  await type("xyz");
  expect(phone.state.signIn.email).toBe("ac12xyz");
});

test("an element, or the app itself, goes stale", async () => {
  const { faults, find, send } = await openCounter();
  const id = await find("increment");
  faults.staleElements();
  expect((await send(`POST /element/${id}/click`)).value.error).toBe("stale element reference");
  expect((await send(`POST /element/${await find("increment")}/click`)).status).toBe(200);
  const recover = faults.staleApp();
  expect((await send("GET /source")).value.message).toContain("kAXErrorServerNotFound");
  recover();
  expect((await send("GET /source")).status).toBe(200);
});

test("an app's crash is an error only in a session for that app", async () => {
  const bound = await openCounter({ bundleId: "dev.tapfleet.counter" });
  bound.faults.crashApp();
  expect(await bound.addOne()).toMatchObject(
    failure(400, "invalid element state", expect.stringContaining("possibly crashed")),
  );
  const free = await openCounter();
  free.faults.crashApp();
  expect(await free.value("GET /source")).toContain("com.apple.springboard");
});

test("routes can fail or vanish, and the phone can run low and hot", async () => {
  const { faults, addOne, value } = await openCounter();
  void faults.fail("POST /wda/tap", "timeout", "too slow");
  expect(await addOne()).toMatchObject(failure(408, "timeout", "too slow"));
  faults.removeRoute("POST /wda/tap");
  expect((await addOne()).value.error).toBe("unknown command");
  faults.setBattery(0.05);
  faults.setThermalState(3);
  expect(await value("GET /wda/batteryInfo")).toEqual({ level: 0.05, state: 1 });
  expect((await value("GET /wda/device/info")).thermalState).toBe(3);
});

test("an app acts on a tap, and crashes some time after it", async () => {
  const { phone, touch, value } = await openApp("counter");
  phone.faults.crashOnNextTap(100);
  await touch("increment");
  expect(phone.state).toMatchObject({
    counter: { count: 1 },
    runningApps: ["dev.tapfleet.counter"],
  });
  await value("GET /window/size");
  expect(phone.state).toMatchObject({ foregroundApp: "com.apple.springboard", runningApps: [] });
});

test("one request is answered with any value", async () => {
  const { phone, value } = await connect();
  void phone.faults.answer("GET /screenshot", "");
  expect(await value("GET /screenshot")).toBe("");
  expect(await value("GET /screenshot")).toMatch(/^iVBOR/);
});
