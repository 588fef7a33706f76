import { durationFromMs } from "@bufbuild/protobuf/wkt";
import { expect, test } from "vitest";
import { ErrorReason } from "../../gen/tapfleet/v1/error_pb.js";
import { RenewalVerdict, ResultVerdict } from "../../gen/tapfleet/v1/host_service_pb.js";
import { SessionState } from "../../gen/tapfleet/v1/session_pb.js";
import { TaskState } from "../../gen/tapfleet/v1/task_pb.js";
import { startControlPlane } from "../support/control-plane.js";
import { onChosenDatabase } from "../support/databases.js";
import { submit } from "../support/flows.js";
import { ScriptedHost } from "../support/scripted-host.js";
import { acquire, claimAny, keyFor, untilWaiting } from "./rig.js";

onChosenDatabase((dialect) => {
  const start = async () => {
    const plane = await startControlPlane(dialect);
    const host = await ScriptedHost.join(plane);
    const holder = plane.as(await keyFor(plane, "holder"));
    const sessionOf = async (sessionId: string) =>
      (await plane.admin.sessions.getSession({ sessionId })).session;
    return { plane, admin: plane.admin, host, holder, sessionOf };
  };

  test("a session goes ahead of batch work, holds the phone under a listed lease, and frees it", async () => {
    const { plane, admin, host, holder } = await start();
    const taskId = await submit(admin, { priority: 100 });

    const session = await acquire(plane, host, holder, { name: "checkout" });

    expect(session).toMatchObject({
      state: SessionState.ACTIVE,
      device: { name: "phone" },
      facts: { iosVersion: "18.2" },
    });
    expect((await admin.fleet.listLeases({})).leases).toMatchObject([
      { sessionId: session.id, caller: { name: "holder" } },
    ]);
    expect(await claimAny(host)).toBeUndefined();
    await holder.sessions.releaseSession({ sessionId: session.id });
    expect((await host.heartbeat({ attemptIds: [session.id] })).renewals).toMatchObject([
      { verdict: RenewalVerdict.DROP },
    ]);
    expect(await host.work()).toBe(taskId);
    expect(await plane.eventTypes({ types: ["session"] })).toEqual([
      "session.requested",
      "session.started",
      "session.ended",
    ]);
  });

  test("a caller that goes away leaves the queue, and one that waits too long is told why", async () => {
    const { plane, admin, host, holder } = await start();
    await host.heartbeat({ devices: [] });
    const leaving = new AbortController();
    const left = holder.sessions.acquireSession({}, { signal: leaving.signal }).catch(() => {});
    await untilWaiting(plane);
    expect((await admin.sessions.listSessions({})).sessions).toMatchObject([
      { message: expect.stringMatching(/1 offline/) },
    ]);

    leaving.abort();
    await left;

    await untilWaiting(plane, 0);
    await expect(
      holder.sessions.acquireSession({ waitTimeout: durationFromMs(50) }),
    ).rejects.toThrow(/within 50ms .*1 offline/);
    await expect(holder.sessions.acquireSession({ selector: { ios: "99" } })).rejects.toMatchObject(
      { reason: ErrorReason.NO_MATCHING_DEVICE },
    );
    expect((await admin.sessions.listSessions({})).sessions).toEqual([]);
  });

  test("a waiting session keeps its place past a lease's length, and through a restart", async () => {
    const { plane, host, holder } = await start();
    const acquiring = holder.sessions.acquireSession({});
    await untilWaiting(plane);

    const place = () => plane.sql("queue").first();
    const first = await place();
    await plane.pass(30_000);
    await expect
      .poll(async () => (await place()).deadline_at - first.deadline_at)
      .toBeGreaterThan(20_000);
    await plane.pass(30_000);
    await plane.restart();
    await host.heartbeat();
    await claimAny(host);

    expect((await acquiring).session?.state).toBe(SessionState.ACTIVE);
    expect(await plane.sql("sessions")).toHaveLength(1);
  });

  test("anyone else is refused and told who holds the phone; an administrator can take it back", async () => {
    const { plane, admin, host, holder, sessionOf } = await start();
    const other = plane.as(await keyFor(plane, "other"));
    const { id: sessionId } = await acquire(plane, host, holder);

    for (const { sessions } of [other, admin]) {
      for (const call of [
        sessions.readScreen,
        sessions.touchSession,
        sessions.extendSession,
        sessions.createWdaUrl,
      ]) {
        await expect(call({ sessionId })).rejects.toMatchObject({
          code: "permission_denied",
          message: expect.stringMatching(/held by holder/),
        });
      }
    }
    await expect(other.sessions.releaseSession({ sessionId })).rejects.toMatchObject({
      code: "permission_denied",
    });
    await admin.sessions.releaseSession({ sessionId, reason: "demo at ten" });

    expect((await sessionOf(sessionId))?.message).toBe("it was taken back by admin: demo at ten");
    await expect(holder.sessions.readScreen({ sessionId })).rejects.toMatchObject({
      reason: ErrorReason.SESSION_ENDED,
    });
    const { events } = await admin.events.listEvents({ filter: { types: ["session.ended"] } });
    expect(events).toMatchObject([{ actor: { name: "admin" }, deviceId: host.deviceId }]);
  });

  test("its agent can end it and leaves its log, and an extension reaches the agent", async () => {
    const { plane, admin, host, holder } = await start();
    const { id: sessionId } = await acquire(plane, host, holder, {
      maxAge: durationFromMs(60_000),
    });
    const deadlineMs = async () =>
      (await host.heartbeat({ attemptIds: [sessionId] })).renewals[0]?.deadlineMs;
    expect(await deadlineMs()).toBeLessThanOrEqual(60_000);
    await holder.sessions.extendSession({ sessionId });
    expect(await deadlineMs()).toBeGreaterThan(7_000_000);
    const { processNumber } = host;
    await host.client.host.reportProgress({
      processNumber,
      entries: [{ attemptId: sessionId, steps: [{ text: "tap" }] }],
    });
    expect((await admin.sessions.getSession({ sessionId })).log).toMatchObject([{ text: "tap" }]);

    const result = {
      attemptId: sessionId,
      state: TaskState.SUCCEEDED,
      message: "idle",
      steps: [{ text: "tap" }, { text: "read" }],
    };
    const { answers } = await host.client.host.reportResults({
      processNumber,
      results: [result, result],
    });

    expect(answers.map(({ verdict }) => verdict)).toEqual([
      ResultVerdict.ACCEPTED,
      ResultVerdict.DUPLICATE,
    ]);
    expect(await admin.sessions.getSession({ sessionId })).toMatchObject({
      session: { state: SessionState.ENDED, message: "idle" },
      log: result.steps,
    });
    expect((await admin.fleet.listLeases({})).leases).toEqual([]);
  });

  test("it ends when its key is revoked, its device is suspended or its host goes silent", async () => {
    const { plane, admin, host, holder, sessionOf } = await start();
    const revoked = await acquire(plane, host, holder);
    await admin.access.revokeApiKey({ key: "holder" });
    expect((await sessionOf(revoked.id))?.message).toMatch(/access of holder was ended/);

    const suspended = await acquire(plane, host, admin);
    await admin.fleet.suspendDevice({ device: "phone" });
    expect((await sessionOf(suspended.id))?.message).toMatch(/suspended/);
    await admin.fleet.resumeDevice({ device: "phone" });

    const abandoned = await acquire(plane, host, admin);
    await plane.pass(50_000);
    expect((await sessionOf(abandoned.id))?.message).toMatch(/stopped answering/);
    expect((await admin.fleet.listLeases({})).leases).toEqual([]);
  });

  test("unpairing a device ends the sessions that wait for it by name", async () => {
    const { plane, admin, holder } = await start();
    const refusal = holder.sessions
      .acquireSession({ selector: { device: "phone" } })
      .catch((error) => error);
    await untilWaiting(plane);

    await admin.fleet.unpairDevice({ device: "phone" });

    expect(await refusal).toMatchObject({
      reason: ErrorReason.SESSION_ENDED,
      message: expect.stringMatching(/unpaired/),
    });
  });
});
