import { expect, test } from "vitest";
import { limits } from "../../core/limits.js";
import { checkWdaRoute } from "../../core/wda-routes.js";
import { Role } from "../../gen/tapfleet/v1/access_service_pb.js";
import { ErrorReason } from "../../gen/tapfleet/v1/error_pb.js";
import { startControlPlane } from "../support/control-plane.js";
import { onPostgres } from "../support/databases.js";
import { ScriptedHost } from "../support/scripted-host.js";
import { acquire, keyFor, openRelay, watch } from "./rig.js";

const tap = { method: "POST", path: "/session/current/wda/tap" };
const answer = (text: string) => ({ case: "wda", value: { status: 200, body: Buffer.from(text) } });

/** The host is on one server. With `replica`, callers are on another, so everything takes the hop. */
function suite(layout: "one server" | "replica", env: Record<string, string> = {}) {
  const start = async () => {
    const plane = await startControlPlane(layout === "replica" ? "postgres" : "sqlite", env);
    const front = layout === "replica" ? await plane.replica() : plane;
    const host = await ScriptedHost.join(plane);
    return { plane, front, host, holder: front.as(await keyFor(plane, "holder")) };
  };

  test("commands wait for the relay, get their own replies, and write nothing to the database", async () => {
    const { plane, host, holder } = await start();
    const { id: sessionId } = await acquire(plane, host, holder);
    const first = holder.sessions.callWda({ sessionId, request: tap });
    const relay = await openRelay(host, { case: "sessionId", value: sessionId });
    await expect.poll(() => relay.commands).toHaveLength(1);
    const stored = () =>
      Promise.all([
        ...["sessions", "leases", "relays"].map((table) => plane.sql(table)),
        plane.sql("events").count(),
      ]);
    const before = await stored();

    const second = holder.sessions.callWda({
      sessionId,
      request: { method: "GET", path: "/screenshot" },
    });
    await expect.poll(() => relay.commands).toHaveLength(2);
    relay.reply(2, answer("x".repeat(20_000_000)));
    relay.reply(1, answer("tapped"));

    expect(Buffer.from((await first).response?.body ?? []).toString()).toBe("tapped");
    expect((await second).response?.body.length).toBe(20_000_000);
    expect(await stored()).toEqual(before);
  });

  test("a command whose relay breaks has an unknown outcome, and is not sent on the next one", async () => {
    const { plane, host, holder } = await start();
    const { id: sessionId } = await acquire(plane, host, holder);
    const broken = await openRelay(host, { case: "sessionId", value: sessionId });
    const lost = holder.sessions.callWda({ sessionId, request: tap }).catch((error) => error);
    await expect.poll(() => broken.commands).toHaveLength(1);

    broken.close();

    expect(await lost).toMatchObject({ code: "aborted", reason: ErrorReason.OUTCOME_UNKNOWN });
    const next = await openRelay(host, { case: "sessionId", value: sessionId });
    void holder.sessions.touchSession({ sessionId }).catch(() => {});
    await expect
      .poll(() => next.commands.map(({ command }) => command?.kind.case))
      .toEqual(["touch"]);
    await holder.sessions.releaseSession({ sessionId });
    await expect.poll(() => next.ended).toBe(true);
  });

  test("the queue is bounded, and the agent hears of a caller that has gone", async () => {
    const { plane, host, holder } = await start();
    const { id: sessionId } = await acquire(plane, host, holder);
    const relay = await openRelay(host, { case: "sessionId", value: sessionId });
    const leaving = new AbortController();
    for (let count = 0; count < limits.commandsPerSession; count++) {
      void holder.sessions
        .readScreen({ sessionId }, count === 0 ? { signal: leaving.signal } : {})
        .catch(() => {});
      await expect.poll(() => relay.commands, { interval: 2 }).toHaveLength(count + 1);
    }

    await expect(holder.sessions.readScreen({ sessionId })).rejects.toMatchObject({
      code: "resource_exhausted",
    });
    leaving.abort();

    await expect.poll(() => relay.abandoned).toEqual([1]);
  });

  test("viewers share one capture, which ends with the last of them", async () => {
    const { plane, front, host } = await start();
    expect((await host.heartbeat()).watchedDeviceIds).toEqual([]);
    const views = [watch(front.admin), watch(front.as(await keyFor(plane, "viewer", Role.VIEWER)))];
    await expect
      .poll(async () => (await host.heartbeat()).watchedDeviceIds)
      .toEqual([host.deviceId]);

    const relay = await openRelay(host, { case: "watchedDeviceId", value: host.deviceId });
    await expect.poll(() => relay.framesWanted).toBe(2);
    relay.sendFrame("one");

    for (const view of views) await expect.poll(() => view.frames).toEqual(["one"]);
    await expect.poll(() => relay.framesWanted).toBe(3);
    for (const view of views) view.close();
    await expect.poll(() => relay.ended).toBe(true);
    await expect.poll(async () => (await host.heartbeat()).watchedDeviceIds).toEqual([]);
  });

  test("once a phone is held, no frame reaches anyone but its holder and administrators", async () => {
    const { plane, front, host, holder } = await start();
    const viewer = front.as(await keyFor(plane, "viewer", Role.VIEWER));
    const [outsider, ...allowed] = [watch(viewer), watch(holder), watch(front.admin)];
    const relay = await openRelay(host, { case: "watchedDeviceId", value: host.deviceId });
    relay.sendFrame("idle");
    await expect.poll(() => outsider?.frames).toEqual(["idle"]);

    relay.sendFrame("private", (await acquire(plane, host, holder)).leaseId);

    for (const view of allowed) await expect.poll(() => view.frames).toContain("private");
    const refusal = { code: "permission_denied", message: expect.stringMatching(/held by holder/) };
    await expect.poll(() => outsider).toMatchObject({ error: refusal, frames: ["idle"] });
    const late = watch(viewer);
    await expect.poll(() => late).toMatchObject({ error: refusal, frames: [] });
  });
}

suite("one server");
onPostgres(() => suite("replica", { CLOUD_OWN_TLS: "true", CLOUD_NOTIFICATIONS: "false" }));

test("a host cannot relay another's session or device", async () => {
  const plane = await startControlPlane("sqlite");
  const host = await ScriptedHost.join(plane);
  const { id } = await acquire(plane, host, plane.admin);
  const other = await ScriptedHost.join(plane, { name: "other" });

  expect((await openRelay(other, { case: "sessionId", value: id })).ended).toMatchObject({
    code: "not_found",
  });
  expect(
    (await openRelay(other, { case: "watchedDeviceId", value: host.deviceId })).ended,
  ).toMatchObject({ code: "not_found" });
});

test.each([
  "GET /wda/shutdown",
  "GET /session/A/wda/shutdown",
  "GET //other.example/status",
  "GET http://other.example/status",
  "GET /status/../wda/shutdown",
  "GET /session/../source",
  "GET /session/%2e%2e/source",
  "GET /status\r\nX: y",
  "GET /status\n",
  "GET /source?a=/../b",
  "PUT /session",
  "POST /status",
])("%j is not relayed", (line) => {
  const [method = "", path = ""] = line.split(/ (.*)/s);
  expect(() => checkWdaRoute(method, path)).toThrow(/not among/);
});
