import { once } from "node:events";
import { request } from "node:http";
import { describe, expect, test } from "vitest";
import { RequestLog } from "../../simulator/request-log.js";
import { connect, failure } from "./wda-client.js";

const counter = { bundleId: "dev.tapfleet.counter" };
const addOne = { x: 200, y: 270 };

describe("on the wire", () => {
  test("JSON is printed as Foundation prints it", async () => {
    const { phone, sessionId } = await connect();
    const response = await fetch(`${phone.url}/WDA/Device/Info`);
    expect(Object.fromEntries(response.headers)).toMatchObject({
      server: "WebDriverAgent/1.0",
      "content-type": "application/json;charset=UTF-8",
      "access-control-allow-origin": "*",
    });
    const text = await response.text();
    expect(text).toContain('\n    "timeZone" : "America\\/Los_Angeles",\n');
    expect(text).toContain(`\n  "sessionId" : "${sessionId}"`);
    expect(await (await fetch(`${phone.url}/health`)).text()).toContain("<p>I-AM-ALIVE</p>");
  });

  test("a chunked body is refused", async () => {
    const { phone } = await connect();
    const headers = { "Transfer-Encoding": "chunked" };
    const sent = request(`${phone.url}/wda/lock`, { method: "POST", headers }).end("{}");
    const [response] = await once(sent, "response");
    expect([response.resume().statusCode, response.headers.connection]).toEqual([400, "close"]);
    expect(phone.state.locked).toBe(false);
  });

  test("routes that WDA lacks, or has in another scope, are unknown", async () => {
    const { root, send } = await connect();
    const replies = await Promise.all([
      ...["DELETE /actions", "GET /window", "POST /execute/sync", "POST /wda/tap/0"].map((e) =>
        send(e),
      ),
      ...["GET /status", "POST /wda/homescreen", "GET /url"].map((e) => send(e)),
      ...["POST /actions", "GET /window/rect", "GET /source/", "GET /wd/hub/status"].map((e) =>
        root(e),
      ),
    ]);
    for (const reply of replies) {
      expect(reply).toMatchObject(
        failure(404, "unknown command", expect.stringMatching(/^Unhandled/)),
      );
    }
    expect((await send("POST /wda/pinch")).value.error).toBe("unsupported operation");
  });
});

describe("sessions", () => {
  test("even a refused request for a session ends the one before, and its app", async () => {
    const { phone, root, send, sessionId } = await connect(
      {},
      { "appium:bundleId": counter.bundleId },
    );
    expect(phone.state.runningApps).toEqual([counter.bundleId]);
    expect(await root("POST /session", { desiredCapabilities: {} })).toMatchObject(
      failure(500, "session not created", "'capabilities' is mandatory to create a new session"),
    );
    expect(phone.state).toMatchObject({ sessionId: null, runningApps: [] });
    expect((await send("GET /source")).value.message).toContain(`${sessionId} was deleted`);
    expect((await root("GET /session/other/source")).value.message).toBe("Session does not exist");
  });

  test("capabilities count only inside alwaysMatch and firstMatch, and are not echoed", async () => {
    const { phone, root } = await connect({ iosVersion: "17.2" });
    const created = await root("POST /session", { capabilities: counter });
    expect(created.value.capabilities).toEqual({ device: "iphone", sdkVersion: "17.2" });
    expect(phone.state.runningApps).toEqual([]);
    for (const capabilities of [
      { alwaysMatch: counter, firstMatch: [counter] },
      { alwaysMatch: { "appium:platformName": "iOS" } },
      { firstMatch: [{ bundleId: "not.installed" }] },
    ]) {
      expect((await root("POST /session", { capabilities })).value.error).toBe(
        "session not created",
      );
    }
  });

  test("a new session resets most settings", async () => {
    const { phone, root, value } = await connect();
    const settings = { waitForIdleTimeout: 0, mjpegServerFramerate: 30, madeUp: 1 };
    expect(await value("POST /appium/settings", { settings })).not.toHaveProperty("madeUp");
    await root("POST /session", { capabilities: {} });
    expect(phone.state.settings).toMatchObject({
      waitForIdleTimeout: 10,
      mjpegServerFramerate: 30,
    });
  });
});

describe("the main queue", () => {
  test("a queued tap waits its turn, and happens though its client has gone", async () => {
    const { phone, root, send, launch } = await connect();
    await launch("counter");
    const hold = phone.faults.hold("GET /source");
    const source = send("GET /source");
    await hold.reached;

    const client = new AbortController();
    const tap = send("POST /wda/tap", addOne, client.signal);
    expect((await phone.waitForRequest("POST /wda/tap")).body).toEqual(addOne);
    client.abort();
    await expect(tap).rejects.toThrow();
    expect((await root("GET /status")).value.ready).toBe(true);
    expect(phone.state.counter.count).toBe(0);

    hold.release();
    expect((await source).value).toContain("Count: 0");
    await phone.drained();
    expect(phone.state.counter.count).toBe(1);
  });

  test("ending a session answers its requests; the running one alone takes effect", async () => {
    const { phone, send, launch } = await connect();
    await launch("counter");
    const hold = phone.faults.hold("POST /wda/tap");
    const taps = [send("POST /wda/tap", addOne), send("POST /wda/tap", addOne)];
    await phone.waitForRequest("POST /wda/tap", 2);
    await send("DELETE");
    for (const reply of await Promise.all(taps)) {
      expect(reply).toMatchObject(
        failure(404, "invalid session id", expect.stringMatching(/pending/)),
      );
    }
    hold.release();
    await phone.drained();
    expect(phone.state.counter.count).toBe(1);
  });

  test("before WDA 16.7.3, /status waits in it too", async () => {
    const { phone, root } = await connect({ wdaVersion: "16.7.2" });
    const hold = phone.faults.hold("POST /session");
    const created = root("POST /session", { capabilities: {} });
    await hold.reached;
    const status = root("GET /status");
    await phone.waitForRequest("GET /status");
    hold.release();
    expect((await status).sessionId).toBe((await created).sessionId);
  });

  test("latency adds up in it", async () => {
    const { send } = await connect({ latency: { callMs: { source: 40 } } });
    const startMs = performance.now();
    await Promise.all([send("GET /source"), send("GET /source")]);
    expect(performance.now() - startMs).toBeGreaterThan(75);
  });
});

test("the request log forgets old entries and large bodies", () => {
  const log = new RequestLog();
  for (let index = 0; index <= 2000; index++) {
    log.add({ method: "GET", path: `/${index}`, query: {}, body: {}, command: "" }, index * 100);
  }
  expect(log.entries).toHaveLength(2000);
  expect(log.entries[0]).toMatchObject({ path: "/1" });
  expect(log.entries.at(-1)?.body).toEqual({ omittedBytes: 200_000 });
});
