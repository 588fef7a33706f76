import { expect, test } from "vitest";
import { EnrollmentService } from "../../gen/tapfleet/v1/enrollment_service_pb.js";
import { HostService } from "../../gen/tapfleet/v1/host_service_pb.js";
import { startHost } from "../support/agent.js";
import { briskTiming, startControlPlane } from "../support/control-plane.js";
import { onEachDatabase } from "../support/databases.js";
import { ended, flowOf, submit, taskOf } from "../support/flows.js";
import { startLinkProxy } from "../support/link-proxy.js";

/** Every call that a running agent makes for a task with no build. */
const agentCalls = [...EnrollmentService.methods, ...HostService.methods]
  .map((method) => method.name)
  .filter((name) => !["UnpairSelf", "Relay", "DownloadApp"].includes(name));

onEachDatabase((dialect) => {
  test("with the reply to each agent call lost, every task still runs exactly once", async () => {
    const plane = await startControlPlane(dialect, briskTiming);
    const proxy = await startLinkProxy(plane.url);
    // The server carries out every call, and the agent hears back from only every second one.
    proxy.inject((method) =>
      proxy.calls.filter((name) => name === method).length % 2 === 0 ? "drop the reply" : undefined,
    );
    const { phone } = await startHost(plane, { env: { HOST_AGENT_CONTROL_PLANE_URL: proxy.url } });
    const flows = [await flowOf("- launchApp\n- tapOn: Add one\n- takeScreenshot: counted")];

    const hold = phone.faults.hold("POST /actions");
    const taskIds = [await submit(plane.admin, { flows })];
    await expect.poll(async () => (await taskOf(plane.admin, taskIds[0] ?? "")).stepsDone).toBe(1);
    await expect.poll(() => proxy.dropped).toContain("ReportProgress");
    hold.release();
    const { hosts } = await plane.admin.fleet.listHosts({ includeGone: true });
    await plane.admin.fleet.requireRotation({ host: hosts[0]?.id });
    for (let count = 0; count < 4; count++) taskIds.push(await submit(plane.admin, { flows }));

    for (const taskId of taskIds) {
      expect(await ended(plane.admin, taskId)).toMatchObject({
        state: "succeeded",
        attemptCount: 1,
      });
      await expect
        .poll(async () => (await taskOf(plane.admin, taskId)).attempts[0]?.artifacts)
        .toHaveLength(1);
    }
    expect(phone.state.counter.total).toBe(5);
    expect(new Set(proxy.dropped)).toEqual(new Set(agentCalls));
    expect(hosts).toMatchObject([{ deviceCount: 1 }]);
    expect(
      await plane.eventTypes({ types: ["host.process_started", "host.secret_rotated"] }),
    ).toHaveLength(2);
  });
});
