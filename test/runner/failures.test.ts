import { describe, expect, test } from "vitest";
import { impatient, startRig } from "./rig.js";

test("a failed look-up names the closest texts, and saves the screen and the tree", async () => {
  const { run } = await startRig("signin");
  const { state, message, steps, artifacts } = await run("- tapOn: Remeber\n- scroll", impatient);
  expect(state).toBe("failed");
  expect(message).toMatch(/^flow.yaml:3: tapOn: Remeber: .*closest texts are "Remember me", /);
  expect(steps).toMatchObject([{ artifactNames: ["failure.png", "failure-tree.json"] }]);
  expect(Buffer.from(artifacts[1]?.data ?? []).toString()).toContain('"label": "Remember me"');
  expect((await run("- tapOn: { id: sumbit }", impatient)).message).toContain('ids are "submit"');
});

describe("a fault of the phone is an error, not a failure", () => {
  test("WDA dies during a tap: neither retry nor optional nor a hook sends more", async () => {
    const { phone, run } = await startRig("counter");
    void phone.faults.crashDuring("POST /actions", { applied: true });
    const { state, touchedPhone, calls } = await run(
      "appId: a\nonFlowComplete: [scroll]\n---\n- retry: { optional: true, commands: [tapOn: Add one] }",
    );
    expect([state, touchedPhone, calls.at(-1)]).toEqual(["errored", true, "POST /actions"]);
    expect(phone.state.counter.total).toBe(1);
  });

  test("WDA dies before anything that changes the phone", async () => {
    const { phone, run } = await startRig("counter");
    void phone.faults.crashDuring("GET /source", { applied: false, staysDown: true });
    expect(await run("- tapOn: Add one")).toMatchObject({ state: "errored", touchedPhone: false });
    await phone.faults.refuseConnections();
    expect(await run("- setDarkMode: enabled")).toMatchObject({
      state: "errored",
      touchedPhone: false,
    });
  });

  test("the app is not installed", async () => {
    const { run } = await startRig("counter");
    const { state, message } = await run("- launchApp: com.example.absent");
    expect([state, message]).toEqual(["errored", expect.stringContaining("not installed")]);
  });

  test("the phone has locked itself", async () => {
    const { phone, run } = await startRig("counter");
    phone.faults.lock();
    const { state, message } = await run("- assertVisible: Add one", impatient);
    expect([state, message]).toEqual(["errored", expect.stringContaining("The phone is locked")]);
  });

  test("the app has no tree to give, unless that passes", async () => {
    const { phone, run } = await startRig("counter");
    const recover = phone.faults.staleApp();
    expect((await run("- assertNotVisible: Add one", impatient)).state).toBe("errored");
    const running = run("- assertVisible: Add one");
    await phone.nextRequest("GET /source");
    await phone.nextRequest("GET /source");
    recover();
    expect((await running).state).toBe("succeeded");
  });
});

describe("an abort", () => {
  test("returns while WDA still holds the tap, and sends nothing more", async () => {
    const { phone, run, driver } = await startRig("counter");
    const controller = new AbortController();
    const hold = phone.faults.hold("POST /actions");
    void hold.reached.then(() => controller.abort());
    const { state, touchedPhone, lines, calls } = await run(
      "appId: a\nonFlowComplete: [scroll]\n---\n- tapOn: Add one\n- scroll",
      { signal: controller.signal },
    );
    expect([state, touchedPhone, lines]).toEqual(["aborted", true, ["CANCELLED tapOn: Add one"]]);
    expect([calls.at(-1), driver.hasUnansweredCommand]).toEqual(["POST /actions", true]);
  });

  test.each([0, 1, 2, 3, 4, 5])(
    "from beforeCommand stops request %i from being sent",
    async (allowed) => {
      const { run, driver } = await startRig("counter");
      const controller = new AbortController();
      let checks = 0;
      const { state, touchedPhone, calls } = await run("- tapOn: Add one", {
        signal: controller.signal,
        beforeCommand() {
          if (checks++ < allowed) return;
          controller.abort();
          throw new Error("the lease has ended");
        },
      });
      expect([state, touchedPhone, calls.length]).toEqual(["aborted", false, allowed]);
      expect(driver.hasUnansweredCommand).toBe(false);
    },
  );
});
