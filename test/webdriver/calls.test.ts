import { expect, test } from "vitest";
import { Role } from "../../gen/tapfleet/v1/access_service_pb.js";
import { startHost } from "../support/agent.js";
import { briskTiming, startControlPlane } from "../support/control-plane.js";
import { askForSession, openSession, openSessions, refusal, send } from "./rig.js";

test("requests are logged, counted and limited as RPCs are, and no URL is kept", async () => {
  const CLOUD_METRICS_TOKEN = "a-token-for-prometheus";
  const env = { ...briskTiming, CLOUD_METRICS_TOKEN, CLOUD_MAX_STREAMS: "1" };
  const plane = await startControlPlane("sqlite", env);
  await startHost(plane, { count: 1 });
  const access = { role: Role.SITE_OPERATOR, allSites: true };
  const { token } = await plane.admin.access.createApiKey({ name: "ci", access });
  const callerId = (await plane.as(token).access.getCaller({})).caller?.id;
  const asKey = { "tapfleet:token": token };

  const session = await openSession(plane, asKey);
  const sessionId = session.capabilities["tapfleet:session"].id;
  const { url: wdaUrl } = await plane.as(token).sessions.createWdaUrl({ sessionId });
  const { headers } = await session.get("/timeouts");
  await session.find("no-such-thing");
  expect((await send("GET", `${wdaUrl}/status`)).status).toBe(200);

  const waiting = askForSession(plane, asKey);
  await expect.poll(() => openSessions(plane)).toHaveLength(2);
  const full = refusal(500, "unknown error", /1 streams open/);
  expect(await session.get("/timeouts")).toMatchObject(full);
  expect((await send("GET", `${wdaUrl}/status`)).value.message).toMatch(/1 streams open/);
  await plane.admin.sessions.releaseSession({ sessionId });
  const next = (await waiting).value.sessionId;
  expect((await send("GET", `${plane.url}/session/${next}/timeouts`)).status).toBe(200);

  const correlationId = headers.get("x-correlation-id");
  const lines = plane.logLines.map((line) => JSON.parse(line));
  expect(lines.filter((line) => line.rpc?.startsWith("WebDriver/")).slice(0, 6)).toMatchObject([
    { level: 30, rpc: "WebDriver/NewSession", code: "ok", callerId, address: "127.0.0.1" },
    { level: 20, rpc: "WebDriver/Command", code: "ok", callerId, correlationId },
    { level: 30, rpc: "WebDriver/Command", code: "webdriver_error", callerId },
    { level: 20, rpc: "WebDriver/WdaUrl", code: "ok", callerId },
    { level: 30, rpc: "WebDriver/Command", code: "resource_exhausted", callerId },
    { level: 30, rpc: "WebDriver/WdaUrl", code: "resource_exhausted", callerId },
  ]);
  const authorization = `Bearer ${CLOUD_METRICS_TOKEN}`;
  const metrics = await (
    await fetch(`${plane.url}/metrics`, { headers: { authorization } })
  ).text();
  expect(metrics).toContain('rpcs_total{method="WebDriver/NewSession",code="ok"} 2');
  expect(metrics).toContain('rpc_duration_seconds_count{method="WebDriver/WdaUrl"} 2');
  for (const secret of [token, session.sessionId, wdaUrl.split("/").at(-1)])
    expect(metrics + plane.logLines.join("")).not.toContain(secret);
});

test("the status says what readiness does", async () => {
  const plane = await startControlPlane("sqlite");
  const status = async () => (await send("GET", `${plane.url}/status`)).value;
  expect(await status()).toMatchObject({ ready: true });
  await plane.sql("knex_migrations").insert({ name: "999-future", batch: 9 });
  expect(await status()).toMatchObject({ ready: false, message: expect.stringMatching(/schema/) });
});
