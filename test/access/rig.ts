import { expect, onTestFinished } from "vitest";
import type { TapfleetClient } from "../../client/client.js";
import type { TapfleetError } from "../../core/error.js";
import { Role } from "../../gen/tapfleet/v1/access_service_pb.js";
import type { ControlPlane } from "../support/control-plane.js";
import { submit } from "../support/flows.js";
import { newInstance, ScriptedHost } from "../support/scripted-host.js";

export function present<T>(value: T | undefined) {
  return value ?? expect.unreachable("a value is missing");
}

export function refusal(call: Promise<unknown>) {
  return call.then(
    () => expect.unreachable("the call was not refused"),
    (error: TapfleetError) => error,
  );
}

/** `ok`, or the code of the error. */
export function outcome(call: Promise<unknown>) {
  return call.then(
    () => "ok",
    (error: TapfleetError) => error.code,
  );
}

export function textOf(value: unknown) {
  return JSON.stringify(value, (_, part) => (typeof part === "bigint" ? String(part) : part));
}

/** One call in Connect's JSON, with no client to repeat it or to check it first. */
export function postJson(url: string, method: string, body: object | string, headers = {}) {
  return fetch(`${url}/tapfleet.v1.${method}`, {
    method: "POST",
    headers: { "content-type": "application/json", ...headers },
    body: typeof body === "string" ? body : JSON.stringify(body),
  });
}

/** `outcome`, for such a call. */
export async function jsonOutcome(reply: Promise<Response>) {
  return ((await (await reply).json()) as { code?: string }).code ?? "ok";
}

export function bearer(token: string) {
  return { authorization: `Bearer ${token}` };
}

type KeyRequest = Parameters<TapfleetClient["access"]["createApiKey"]>[0];

/** A client that calls with a new API key. */
export async function withKey(plane: ControlPlane, request: KeyRequest) {
  const { key, token } = await plane.admin.access.createApiKey({
    name: "ci",
    ...request,
  } as KeyRequest);
  return { ...plane.as(token), id: present(key).id, token };
}

/** A new tenant, and a client for its administrator. */
export async function withTenant(plane: ControlPlane, name: string) {
  const { tenant } = await plane.admin.access.createTenant({ name });
  const admin = await withKey(plane, { tenant: name, access: { role: Role.TENANT_ADMIN } });
  const { site } = await admin.access.getSite({ site: "default" });
  return { ...admin, tenantId: present(tenant).id, siteId: present(site).id };
}

export async function newSite(plane: ControlPlane, name: string, tenant = "") {
  return present((await plane.admin.access.createSite({ name, tenant })).site).id;
}

/** Enrolls as an agent does, with a token or without, and starts nothing. */
export async function enroll(
  client: TapfleetClient,
  fields: { token?: string; site?: string; machine?: string; displayName?: string } = {},
  instance = newInstance(),
) {
  const { host } = await client.enrollment.enrollHost({ ...instance.request, ...fields });
  return { ...present(host), ...instance };
}

/** A host whose first phone is running a task. */
export async function busyHost(
  plane: ControlPlane,
  options: Parameters<typeof ScriptedHost.join>[1] = {},
  submitter = plane.admin,
) {
  const host = await ScriptedHost.join(plane, options);
  await submit(submitter, { selector: { device: host.deviceId } });
  const { attemptId, taskId, leaseId } = await host.claim();
  return Object.assign(host, { attemptId, taskId, leaseId });
}

/** Takes a host through both steps of a rotation, and gives its new secret. */
export async function rotate(plane: ControlPlane, host: ScriptedHost) {
  const { secret, request } = newInstance();
  await host.client.enrollment.rotateSecret({ secretDigest: request.secretDigest });
  host.client = plane.as(secret);
  await host.client.enrollment.getEnrollment({});
  return secret;
}

/** Collects a stream's messages. Resolves at the first one, or when the stream is refused. */
export async function follow<Message>(open: (signal: AbortSignal) => AsyncIterable<Message>) {
  const closing = new AbortController();
  onTestFinished(() => closing.abort());
  const stream = {
    messages: [] as Message[],
    error: undefined as TapfleetError | undefined,
    close: () => closing.abort(),
  };
  const collect = async () => {
    for await (const message of open(closing.signal)) stream.messages.push(message);
  };
  collect().catch((error) => (stream.error = error));
  await expect.poll(() => stream.messages.length > 0 || stream.error).toBeTruthy();
  return stream;
}

const waitersBehind = `
  with recursive behind(pid) as (
    select pg_backend_pid()
    union
    select locks.pid from pg_locks locks join behind on behind.pid = any(pg_blocking_pids(locks.pid))
    where not locks.granted
  )
  select count(*) - 1 as count from behind`;

/**
 * Forces an interleaving on PostgreSQL. With one row locked, each call starts only once the one
 * before it is waiting, behind that row or behind another call. Then all are let go.
 */
export async function queueBehind(
  plane: ControlPlane,
  [table, id]: [table: string, id: string],
  ...calls: (() => Promise<unknown>)[]
) {
  const holder = await plane.sql.transaction();
  const outcomes: Promise<string>[] = [];
  try {
    await holder(table).where({ id }).forUpdate();
    for (const call of calls) {
      outcomes.push(outcome(call()));
      await expect
        .poll(async () => (await holder.raw(waitersBehind)).rows[0].count, { interval: 5 })
        .toBe(outcomes.length);
    }
  } finally {
    await holder.commit();
  }
  return Promise.all(outcomes);
}

export const briefWait = (device: string) => ({
  selector: { device },
  waitTimeout: { nanos: 1_000_000 },
});

/** A session that waited for a busy device, and gave up. */
export async function endedSession(client: TapfleetClient, device: string) {
  await refusal(client.sessions.acquireSession(briefWait(device)));
  return present((await client.sessions.listSessions({ includeEnded: true, limit: 1 })).sessions[0])
    .id;
}
