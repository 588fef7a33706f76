import { randomUUID } from "node:crypto";
import { PassThrough } from "node:stream";
import { expect, onTestFinished } from "vitest";
import type { TapfleetClient } from "../../client/client.js";
import { Role } from "../../gen/tapfleet/v1/access_service_pb.js";
import type { RelayedCommand, RelayHeader } from "../../gen/tapfleet/v1/host_service_pb.js";
import type { ControlPlane } from "../support/control-plane.js";
import type { ScriptedHost } from "../support/scripted-host.js";

export async function keyFor(plane: ControlPlane, name: string, role = Role.SITE_OPERATOR) {
  return (await plane.admin.access.createApiKey({ name, access: { role, allSites: true } })).token;
}

export async function untilWaiting(plane: ControlPlane, count = 1) {
  await expect.poll(() => plane.sql("queue").where("kind", "session")).toHaveLength(count);
}

export async function claimAny(host: ScriptedHost) {
  const claims = [{ claimId: randomUUID(), deviceId: host.deviceId }];
  return (await host.client.host.claim({ processNumber: host.processNumber, claims })).grants[0];
}

/** Acquires the scripted host's phone. */
export async function acquire(
  plane: ControlPlane,
  host: ScriptedHost,
  client: TapfleetClient,
  request = {},
) {
  const acquiring = client.sessions.acquireSession(request);
  await untilWaiting(plane);
  await claimAny(host);
  return (await acquiring).session ?? expect.unreachable();
}

/** The agent's end of a relay, driven by the test. Resolves once it is greeted or refused. */
export async function openRelay(
  host: ScriptedHost,
  subject: RelayHeader["subject"],
  client = host.client,
) {
  const closing = new AbortController();
  onTestFinished(() => closing.abort());
  const outgoing = new PassThrough({ objectMode: true });
  const relay = {
    greeted: false,
    ended: undefined as unknown,
    commands: [] as RelayedCommand[],
    abandoned: [] as number[],
    framesWanted: 0,
    close: () => closing.abort(),
    reply: (number: number, kind: object) =>
      outgoing.write({ message: { case: "reply", value: { number, reply: { kind } } } }),
    sendFrame: (text: string, leaseId = "") =>
      outgoing.write({ message: { case: "frame", value: { data: Buffer.from(text), leaseId } } }),
  };
  outgoing.write({
    message: { case: "header", value: { processNumber: host.processNumber, subject } },
  });
  const follow = async () => {
    for await (const { message } of client.host.relay(outgoing, { signal: closing.signal })) {
      relay.greeted = true;
      if (message.case === "command") relay.commands.push(message.value);
      if (message.case === "abandoned") relay.abandoned.push(message.value);
      if (message.case === "frameWanted") relay.framesWanted++;
    }
    return true;
  };
  void follow()
    .catch((error) => error)
    .then((how) => (relay.ended = how));
  await expect.poll(() => relay.greeted || relay.ended).toBeTruthy();
  return relay;
}

/** Collects the frames of a live view, as text. */
export function watch(client: TapfleetClient, device = "phone") {
  const closing = new AbortController();
  onTestFinished(() => closing.abort());
  const view = {
    frames: [] as string[],
    error: undefined as unknown,
    close: () => closing.abort(),
  };
  const follow = async () => {
    for await (const { frame } of client.sessions.watchScreen(
      { device },
      { signal: closing.signal },
    )) {
      if (frame) view.frames.push(Buffer.from(frame.data).toString());
    }
  };
  follow().catch((error) => (view.error = error));
  return view;
}
