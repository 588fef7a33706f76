import { expect, test } from "vitest";
import { TaskState } from "../../gen/tapfleet/v1/task_pb.js";
import { startControlPlane } from "../support/control-plane.js";
import { onChosenDatabase, scratchFolder } from "../support/databases.js";
import { countOnce, stateOf, submit, taskOf } from "../support/flows.js";
import { ScriptedHost } from "../support/scripted-host.js";
import { newBuild } from "./ipa.js";

onChosenDatabase((dialect) => {
  test("a build goes only to phones that may take it, and a run that all refuse ends", async () => {
    const plane = await startControlPlane(dialect, { CLOUD_ARTIFACT_DIR: await scratchFolder() });
    const { admin } = plane;
    const host = await ScriptedHost.join(plane, {
      phones: [{ name: "old", ios: "15.8" }, "a", "b"],
    });
    const [old = "", a = "", b = ""] = host.deviceIds;
    const app = await newBuild(admin);
    const refuse = async (deviceId: string) => {
      const { attemptId } = await host.claim(deviceId);
      await host.report(attemptId, TaskState.ERRORED, { message: "unsigned", installFailed: true });
    };
    await expect(submit(admin, { app, selector: { ios: "15" } })).rejects.toThrow(
      "no matching device can install this build (old: it has iOS 15.8, and the build needs 16.0)",
    );

    const { taskIds } = await admin.tasks.submitRun({ app, flows: [countOnce, countOnce] });
    const [first = "", second = ""] = taskIds;
    expect(await host.tryClaim(old)).toBeUndefined();
    await refuse(a);
    expect(await stateOf(admin, first)).toBe("queued");
    expect(await host.tryClaim(a)).toBeUndefined();
    const withoutBuild = await submit(admin);
    expect(await host.work(TaskState.SUCCEEDED, a)).toBe(withoutBuild);

    await refuse(b);
    expect(await taskOf(admin, first)).toMatchObject({ state: "errored", message: "unsigned" });
    expect(await taskOf(admin, second)).toMatchObject({
      state: "expired",
      message: expect.stringMatching(/failed on every device.*unsigned/),
    });

    const later = await submit(admin, { app });
    expect(await host.work(TaskState.SUCCEEDED, a)).toBe(later);
    expect(await taskOf(admin, await submit(admin, { app, allDevices: true }))).toMatchObject({
      state: "expired",
      message: expect.stringContaining("cannot install the build: it has iOS 15.8"),
    });
  });
});
