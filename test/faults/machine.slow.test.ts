import { execFileSync } from "node:child_process";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { timestampMs } from "@bufbuild/protobuf/wkt";
import { expect, test } from "vitest";
import { bearer, postJson, present } from "../access/rig.js";
import { ended, flowOf, submit } from "../support/flows.js";
import { adminToken, startProcesses } from "./rig.js";

test("a host's clock may be hours ahead or behind, and only a jump ahead costs a task", async () => {
  const { admin, agent, phone, startWork } = await startProcesses("sqlite", {
    NODE_OPTIONS: `--require "${fileURLToPath(new URL("wrong-clock.cjs", import.meta.url))}"`,
    CLOCK_OFFSET_HOURS: "5,-5,7",
  });
  const [, loggedAt = ""] = /"time":"(.+?)"/.exec(agent.output.stderr) ?? [];
  expect(Date.parse(loggedAt) - Date.now()).toBeGreaterThan(4 * 3_600_000);
  const jumpDuringWork = async (hours: number) => {
    const { hold, running, queued } = await startWork();
    agent.signal("SIGUSR2");
    await agent.printed(new RegExp(`now ${hours} hours out`));
    hold.release();
    const next = await ended(admin, queued);
    expect(next.state).toBe("succeeded");
    expect(Math.abs(Date.now() - timestampMs(present(next.endedAt)))).toBeLessThan(60_000);
    return ended(admin, running);
  };

  expect(await jumpDuringWork(-5)).toMatchObject({ state: "succeeded", attemptCount: 1 });
  expect(phone.state.counter.total).toBe(3);

  // The agent cannot tell this from a sleep, after which the phone may be someone else's.
  expect(await jumpDuringWork(7)).toMatchObject({
    state: "errored",
    attemptCount: 1,
    message: expect.stringMatching(/slept, or its clock was set forward/),
  });
  expect(phone.state.counter.total).toBe(5);
});

/** Makes every write of this process to a file fail, until the returned function is called. */
function fillDisk(pid: number) {
  const limit = (bytes: string) => execFileSync("prlimit", [`--pid=${pid}`, `--fsize=${bytes}:`]);
  limit("0");
  return () => limit("unlimited");
}

test.runIf(process.platform === "linux")("a full disk, on either side, loses no task", async () => {
  const { admin, agent, server, phone, stateDir, startWork } = await startProcesses("sqlite");

  // The agent goes on working, and sends its results from memory.
  let freeDisk = fillDisk(agent.pid);
  const flows = [await flowOf("- launchApp\n- tapOn: Add one\n- takeScreenshot: counted")];
  expect((await ended(admin, await submit(admin, { flows }))).state).toBe("succeeded");
  await agent.printed(/cannot store results/);
  expect(await readdir(join(stateDir, "outbox"))).toEqual([]);
  freeDisk();

  // The server acknowledges nothing that it cannot store, and the result waits on the host.
  const { hold, running, queued } = await startWork();
  freeDisk = fillDisk(server.pid);
  const cancel = { taskId: queued };
  const refusal = await postJson(admin.url, "TaskService/CancelTask", cancel, bearer(adminToken));
  expect(await refusal.json()).toMatchObject({
    code: "unavailable",
    message: expect.stringMatching(/storage/),
  });
  hold.release();
  await agent.printed(/cannot report results/);
  freeDisk();

  expect(await ended(admin, running)).toMatchObject({ state: "succeeded", attemptCount: 1 });
  expect(await ended(admin, queued)).toMatchObject({ state: "succeeded", attemptCount: 1 });
  expect(phone.state.counter.total).toBe(4);
});
