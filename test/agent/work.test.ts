import { expect, test } from "vitest";
import { startHost } from "../support/agent.js";
import { briskTiming, startControlPlane } from "../support/control-plane.js";
import { onEachDatabase } from "../support/databases.js";
import { ended, flowOf, submit } from "../support/flows.js";

onEachDatabase((dialect) => {
  test("a flow runs on a phone, and its steps and screenshot come back", async () => {
    const plane = await startControlPlane(dialect, briskTiming);
    const { phone } = await startHost(plane);
    const flow = await flowOf(
      '- launchApp\n- tapOn: Add one\n- assertVisible: "Count: 1"\n- takeScreenshot: done',
    );

    const task = await ended(plane.admin, await submit(plane.admin, { flows: [flow] }));

    expect(task).toMatchObject({ state: "succeeded", device: { name: "phone-1" } });
    expect(task.attempts[0]?.steps).toHaveLength(4);
    expect(phone.state.counter.total).toBe(1);
    const listed = async () =>
      (await plane.admin.artifacts.listArtifacts({ taskId: task.id })).artifacts;
    await expect.poll(listed).toMatchObject([{ name: "done.png", contentType: "image/png" }]);
    const chunks = [];
    for await (const { chunk } of plane.admin.artifacts.downloadArtifact({
      artifactId: (await listed())[0]?.id,
    })) {
      chunks.push(chunk);
    }
    expect(Buffer.concat(chunks).subarray(1, 4).toString()).toBe("PNG");
  });
});
