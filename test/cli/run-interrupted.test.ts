import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "vitest";
import { flow, idIn, startCaller, startFleet, tapOnce } from "./run-rig.js";

test("Ctrl-C cancels the run, waits for its tasks and still writes the reports", async () => {
  const endless = flow("- launchApp\n- repeat: { times: 100000, commands: [tapOn: Add one] }");
  const { spawn, phone, cwd, plane } = await startFleet({ "a.yaml": endless, "b.yaml": endless });
  const command = spawn("run . --junit r.xml");
  await phone.waitForRequest("POST /actions");

  const { code, stdout } = await command.kill("SIGINT");

  expect(code).toBe(3);
  const { run } = await plane.admin.tasks.getRun({ runId: idIn(stdout, "run") });
  expect(run?.taskCounts).toEqual({ cancelled: 2 });
  expect(await readFile(join(cwd, "r.xml"), "utf8")).toContain('skipped="2"');
});

test("a second signal leaves at once, even with the server gone", async () => {
  const { spawn, plane } = await startCaller({ "a.yaml": flow(tapOnce) });
  const command = spawn("run a.yaml --wait");
  await command.printed(/queued +no enrolled device matches/);
  await plane.stop();
  command.signal("SIGTERM");
  await command.printed(/Cancelling/);

  const { code, stderr } = await command.kill("SIGTERM");

  expect(code).toBe(3);
  expect(stderr).toMatch(/left as it is.\nTo pick it up again: tapfleet runs watch run_/);
});

test("two signals at once still cancel the run", async () => {
  const { spawn, plane } = await startCaller({ "a.yaml": flow(tapOnce) });
  const command = spawn("run a.yaml --wait");
  await command.printed(/queued/);
  command.signal("SIGINT");

  const { stdout } = await command.kill("SIGTERM");

  const runId = idIn(stdout, "run");
  const counts = async () => (await plane.admin.tasks.getRun({ runId })).run?.taskCounts;
  await expect.poll(counts).toEqual({ cancelled: 1 });
});

test("the watch survives a restart of the server, and says so once", async () => {
  const { spawn, plane, phone } = await startFleet({ "a.yaml": flow(tapOnce) });
  const hold = phone.faults.hold("POST /actions");
  const command = spawn("run a.yaml");
  await command.printed(/passed .* launchApp/);
  await plane.stop();
  await command.printed(/Lost contact/);
  hold.release();
  await plane.restart();

  const { code, stdout } = await command.exited;

  expect(code).toBe(0);
  expect(stdout.match(/Lost contact|launchApp|tapOn/g)).toEqual([
    "launchApp",
    "Lost contact",
    "tapOn",
  ]);
  expect(phone.state.counter.total).toBe(1);
});
