import { readdir, readFile, readlink } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "vitest";
import { onChosenDatabase } from "../support/databases.js";
import { ended, stateOf, taskOf } from "../support/flows.js";
import { startProcesses } from "./rig.js";

onChosenDatabase((dialect) => {
  test("kill -9 of the server, the agent or both loses no task and repeats no tap", async () => {
    const rig = await startProcesses(dialect);
    const { admin, phone } = rig;
    let { server, agent } = rig;

    // The server dies in mid-task. The task runs on, and its result waits for the next server.
    let { hold, running, queued } = await rig.startWork();
    await server.kill("SIGKILL");
    hold.release();
    await expect.poll(() => phone.state.counter.total).toBe(2);
    server = await rig.startServer();
    expect(await ended(admin, running)).toMatchObject({ state: "succeeded", attemptCount: 1 });
    expect((await ended(admin, queued)).state).toBe("succeeded");
    expect(phone.state.counter.total).toBe(3);

    // The agent dies with a tap in WDA's queue. Nothing else starts until that tap has run.
    ({ hold, running, queued } = await rig.startWork());
    await agent.kill("SIGKILL");
    agent = rig.startAgent();
    expect(await ended(admin, running)).toMatchObject({ state: "lost", attemptCount: 1 });
    expect(await stateOf(admin, queued)).toBe("queued");
    hold.release();
    expect((await ended(admin, queued)).state).toBe("succeeded");
    expect(phone.state.counter.total).toBe(5);

    // Both die, the agent with a result that only its outbox knows.
    ({ hold, running, queued } = await rig.startWork());
    await server.kill("SIGKILL");
    hold.release();
    await expect
      .poll(() => readdir(join(rig.stateDir, "outbox")))
      .toEqual([expect.stringMatching(/\.v1$/)]);
    await agent.kill("SIGKILL");
    rig.startAgent();
    await rig.startServer();
    expect(await ended(admin, running)).toMatchObject({ state: "succeeded", attemptCount: 1 });
    expect((await ended(admin, queued)).state).toBe("succeeded");
    expect(phone.state.counter.total).toBe(8);
    const { events } = await admin.events.listEvents({ filter: { subjectId: running } });
    expect(events.map((event) => event.newState)).toEqual(["queued", "running", "succeeded"]);
  });
});

test.runIf(process.platform === "linux")("the agent listens on no port", async () => {
  const { agent, server } = await startProcesses("sqlite");
  expect(await listeningSockets(server.pid)).toBe(1);
  expect(await listeningSockets(agent.pid)).toBe(0);
});

test("the agent's first SIGTERM drains and its second cancels", async () => {
  const { admin, agent, server, startWork } = await startProcesses("sqlite");
  const { running, queued } = await startWork();

  agent.signal("SIGTERM");
  await expect.poll(async () => (await taskOf(admin, queued)).message).toMatch(/in maintenance/);
  expect(await stateOf(admin, running)).toBe("running");

  expect((await agent.kill("SIGTERM")).code).toBe(0);
  expect(await stateOf(admin, running)).toBe("cancelled");
  expect(await stateOf(admin, queued)).toBe("queued");
  expect((await server.kill("SIGTERM")).code).toBe(0);
});

async function listeningSockets(pid: number) {
  const descriptors = await readdir(`/proc/${pid}/fd`);
  const own = await Promise.all(
    descriptors.map((fd) => readlink(`/proc/${pid}/fd/${fd}`).catch(() => "")),
  );
  const tables = await Promise.all(
    ["tcp", "tcp6"].map((name) => readFile(`/proc/${pid}/net/${name}`, "utf8").catch(() => "")),
  );
  const rows = tables
    .join("\n")
    .split("\n")
    .map((line) => line.trim().split(/\s+/));
  const listening = "0A";
  return rows.filter((row) => row[3] === listening && own.includes(`socket:[${row[9]}]`)).length;
}
