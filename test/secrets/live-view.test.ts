import { expect, test } from "vitest";
import type { TapfleetClient } from "../../client/client.js";
import { TaskState } from "../../gen/tapfleet/v1/task_pb.js";
import { follow, withTenant } from "../access/rig.js";
import { acquire, openRelay, watch } from "../sessions/rig.js";
import { onChosenDatabase } from "../support/databases.js";
import { submit } from "../support/flows.js";
import { secrets, startLab } from "./rig.js";

const showsSecret = {
  code: "permission_denied",
  message: expect.stringMatching(/may still show a secret/),
};

/** The error with which a view is refused, if it is. */
async function refusalOf(client: TapfleetClient) {
  const view = await follow((signal) =>
    client.sessions.watchScreen({ device: "phone" }, { signal }),
  );
  view.close();
  return view.error;
}

onChosenDatabase((dialect) => {
  const start = async () => {
    const lab = await startLab(dialect);
    const { host } = lab;
    const film = () => openRelay(host, { case: "watchedDeviceId", value: host.deviceId });
    return { ...lab, film };
  };

  test("a viewer who saw no frame of the attempt gets none of the idle phone after it", async () => {
    const { plane, ci, viewer, attempt, film } = await start();
    const [outsider, ...allowed] = [watch(viewer), watch(ci), watch(plane.admin)];
    const relay = await film();
    relay.sendFrame("home");
    await expect.poll(() => outsider.frames).toEqual(["home"]);

    await attempt({ secrets }, { secretOnScreen: true });
    relay.sendFrame("secret");

    for (const view of allowed) await expect.poll(() => view.frames).toContain("secret");
    await expect.poll(() => outsider).toMatchObject({ error: showsSecret, frames: ["home"] });
    expect(await refusalOf(viewer)).toMatchObject(showsSecret);
  });

  test("nor one that is taken outside the lease before the result has come", async () => {
    const { host, ci, viewer, begin, film } = await start();
    const [outsider, own] = [watch(viewer), watch(ci)];
    const relay = await film();
    relay.sendFrame("home");
    await expect.poll(() => outsider.frames).toEqual(["home"]);

    await submit(ci, { secrets });
    const { attemptId } = await begin();
    relay.sendFrame("secret");
    await expect.poll(() => own.frames).toContain("secret");
    await host.report(attemptId, TaskState.SUCCEEDED, { secretOnScreen: true });
    relay.sendFrame("still the secret");

    await expect.poll(() => outsider).toMatchObject({ error: showsSecret, frames: ["home"] });
  });

  test("the phone may be watched again once it has been reset, but not in a frame from before", async () => {
    const { ci, viewer, attempt, film } = await start();
    await attempt({ secrets }, { secretOnScreen: true });
    const own = watch(ci);
    const relay = await film();
    relay.sendFrame("secret");
    await expect.poll(() => own.frames).toEqual(["secret"]);
    await attempt({}, { secretOnScreen: false });

    const view = await follow((signal) =>
      viewer.sessions.watchScreen({ device: "phone" }, { signal }),
    );
    // After the greeting comes the relay's newest frame, or nothing in its place.
    await expect.poll(() => view.messages.length).toBeGreaterThan(1);
    relay.sendFrame("home");

    const frames = () =>
      view.messages.flatMap(({ frame }) => (frame ? [Buffer.from(frame.data).toString()] : []));
    await expect.poll(frames).toEqual(["home"]);
  });

  test("the next holder sees the phone only from its reset, and a session that began frees it", async () => {
    const { plane, host, colleague, viewer, attempt, film } = await start();
    await attempt({ secrets }, {});
    const failed = await acquire(plane, host, colleague);
    await host.report(failed.id, TaskState.ERRORED);
    expect(await refusalOf(viewer)).toMatchObject(showsSecret);

    const { id, leaseId } = await acquire(plane, host, colleague);
    const [holder, admin] = [watch(colleague), watch(plane.admin)];
    const relay = await film();
    relay.sendFrame("secret");
    await expect.poll(() => admin.frames).toEqual(["secret"]);
    relay.sendFrame("reset", leaseId);
    await expect.poll(() => holder.frames).toEqual(["reset"]);

    await host.report(id);
    relay.sendFrame("home");
    await expect.poll(() => admin.frames).toContain("home");
    const outsider = watch(viewer);
    await expect.poll(() => outsider.frames).toEqual(["home"]);
  });

  test("an attempt that could not reset the phone, or a session's late report, frees nothing", async () => {
    const { plane, host, ci, colleague, viewer, attempt, begin } = await start();
    const { id: sessionId } = await acquire(plane, host, ci);
    await ci.sessions.releaseSession({ sessionId });
    await host.heartbeat();
    await attempt({ secrets }, { secretOnScreen: true });

    await host.report(sessionId);
    await submit(colleague);
    const unreset = { untouched: true, secretOnScreen: false };
    await host.report((await begin()).attemptId, TaskState.ERRORED, unreset);

    for (const client of [viewer, colleague])
      expect(await refusalOf(client)).toMatchObject(showsSecret);
  });

  test("a phone that its agent has reset after the attempt may be watched at once", async () => {
    const { host, ci, viewer, begin, download } = await start();
    await submit(ci, { secrets });
    const { attemptId, artifactId } = await begin();

    await host.report(attemptId, TaskState.FAILED, { secretOnScreen: true, phoneReset: true });

    expect(await refusalOf(viewer)).toBeUndefined();
    expect(await download(viewer, artifactId)).toBe("permission_denied");
  });

  test("a lost attempt leaves the phone restricted, until its result says that nothing was shown", async () => {
    const { plane, host, ci, viewer, begin } = await start();
    await submit(ci, { secrets });
    const { attemptId } = await begin();
    await host.start();
    await host.heartbeat();
    await expect.poll(() => plane.sql("attempts").pluck("state")).toEqual(["lost"]);
    expect(await refusalOf(viewer)).toMatchObject(showsSecret);

    await host.report(attemptId, TaskState.SUCCEEDED, { secretOnScreen: false });

    expect(await refusalOf(viewer)).toBeUndefined();
  });

  test("a phone's new owner may not watch the secret that its former owner left", async () => {
    const { plane, host, attempt } = await start();
    await attempt({ secrets }, { secretOnScreen: true });
    const buyer = await withTenant(plane, "buyer");

    await plane.admin.fleet.transferHost({ host: host.id, site: buyer.siteId });
    await host.heartbeat();

    expect(await refusalOf(buyer)).toMatchObject(showsSecret);
  });
});
