import { expect, test } from "vitest";
import { startHost, untilIdle } from "../support/agent.js";
import { briskTiming, startControlPlane } from "../support/control-plane.js";
import { ended, submit } from "../support/flows.js";

test("an alert that is there before a task is dismissed with its harmless button", async () => {
  const plane = await startControlPlane("sqlite", briskTiming);
  const { phone } = await startHost(plane);
  phone.faults.showSystemAlert({ buttons: ["Install Now", "Later"] });
  expect(await ended(plane.admin, await submit(plane.admin))).toMatchObject({ state: "succeeded" });
  expect(phone.taps.map(({ hit }) => hit?.label)).toEqual(["Later", "Add one"]);
});

test("one with no harmless button takes the phone out of service, and the task goes elsewhere for free", async () => {
  const plane = await startControlPlane("sqlite", briskTiming);
  const { admin } = plane;
  const { phone: blocked } = await startHost(plane);
  blocked.faults.showSystemAlert({
    message: "For ada@example.com",
    buttons: ["Install Now", "Details"],
  });
  const taskId = await submit(admin);
  const reasons = async () =>
    (await admin.fleet.listDevices({})).devices.map((each) => each.healthReason);
  await expect
    .poll(reasons)
    .toEqual([
      'blocked by an alert: "Software Update" has no button that is safe to press ("Install Now", "Details"); answer it on the phone',
    ]);

  const { phone: other } = await startHost(plane, { env: { HOST_AGENT_DISPLAY_NAME: "other" } });
  expect(await ended(admin, taskId)).toMatchObject({ state: "succeeded" });
  expect([blocked.taps, other.state.counter.total]).toEqual([[], 1]);

  await fetch(`${blocked.url}/alert/accept`, { method: "POST", body: '{"name":"Details"}' });
  await untilIdle(admin, 2);
});
