import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Role } from "../../gen/tapfleet/v1/access_service_pb.js";
import { startHost, untilIdle } from "../support/agent.js";
import { freePort } from "../support/postgres-cluster.js";
import { tapfleet } from "../support/processes.js";
import { failAtOnce, flow, folderWith, idIn, startCaller, startFleet, tapOnce } from "./run-rig.js";

test("a single flow shows each step once, with its outcome and time, and what was skipped", async () => {
  const steps = `- clearKeychain\n- launchApp\n- repeat: { times: 2, commands: [tapOn: Add one] }`;
  const { run, phone } = await startFleet({ "a.yaml": flow(steps) });

  const { code, stdout } = await run("run a.yaml --skip clearKeychain --device phone-1");

  expect(code).toBe(0);
  expect(phone.state.counter.total).toBe(2);
  const shown = [...stdout.matchAll(/^ {2}(passed|skipped) +[\d.]+m?s +(\w+)/gm)];
  expect(shown.map(([, outcome, command]) => `${outcome} ${command}`)).toEqual([
    "skipped clearKeychain",
    "passed launchApp",
    "passed tapOn",
    "passed tapOn",
    "passed repeat",
  ]);
  expect(stdout).toMatch(/Skipped steps \(1\)\n {2}a.yaml:4: .*--skip clearKeychain/);
});

test("a folder spreads over the phones, and an executionOrder keeps to one, in order", async () => {
  const step = (count: number) =>
    flow(`- launchApp: { stopApp: false }\n- tapOn: Add one\n- assertVisible: "Count: ${count}"`);
  const { spawn, phones } = await startFleet(
    {
      "config.yaml": "executionOrder:\n  flowsOrder: [c, a, b]",
      "c.yaml": step(1),
      "a.yaml": step(2),
      "b.yaml": step(3),
      "free.yaml": flow("- launchApp", "", "dev.tapfleet.list"),
      "slow.yaml": flow(failAtOnce, "tags: [slow]"),
    },
    2,
  );
  const holds = phones.map((phone) => phone.faults.hold("POST /wda/apps/launch"));

  const command = spawn("run . --exclude-tags slow,other --json");
  await command.printed(/(started[^]*){2}/);
  for (const hold of holds) hold.release();
  const { code, stdout } = await command.exited;

  expect(code).toBe(0);
  const tasks = JSON.parse(stdout).tasks.map(({ task }) => task);
  expect(tasks.map(({ name }) => name)).toEqual(["c", "a", "b", "free"]);
  expect(tasks[3].device.id).not.toBe(tasks[0].device.id);
  expect(phones.map((phone) => phone.state.counter.total).sort((a, b) => a - b)).toEqual([0, 3]);
});

test("--all runs on every phone, and reports an offline one as not run", async () => {
  const { run, plane, phones, cwd } = await startFleet({ "a.yaml": flow(tapOnce) }, 2);
  const gone = await startHost(plane, { defaultName: "gone" });
  await gone.agent.drain();
  await untilIdle(plane.admin, 2);

  const { code, stdout } = await run("run a.yaml --all --junit out/junit.xml");

  expect(code).toBe(3);
  expect(phones.map((phone) => phone.state.counter.total)).toEqual([1, 1]);
  expect(stdout).toContain("Not run (1)\n  a on gone/phone-1: the device is offline");
  const xml = await readFile(join(cwd, "out/junit.xml"), "utf8");
  expect(xml).toContain('tests="3" failures="0" errors="0" skipped="1"');
  expect(xml.match(/a \[.*?]/g)?.sort()).toEqual([
    "a [gone/phone-1]",
    "a [mini/phone-1]",
    "a [mini/phone-2]",
  ]);
});

test("a failed test is told apart from a broken phone, and a pass on retry is flaky", async () => {
  const { run, cwd, phone } = await startFleet({
    "broken.yaml": flow(`${tapOnce}\n- launchApp: com.example.absent`),
    "failing.yaml": flow(failAtOnce, 'name: "<b>\\e[31mred"'),
    // The first attempt leaves the row open, which lets the second pass.
    "flaky.yaml": flow(`- launchApp: { appId: dev.tapfleet.list, stopApp: false }
- copyTextFrom: (Details for )?Row 1
- runFlow:
    when: { true: "\${maestro.copiedText === 'Row 1'}" }
    commands: [tapOn: Row 1, assertTrue: "\${false}"]`),
  });

  const { code, stdout } = await run(
    "run . --retries 1 --html r.html --junit r.xml --artifacts files",
  );

  expect(code).toBe(1);
  expect(phone.state.counter.total).toBe(2);
  expect(stdout).toMatch(/Failed tests \(1\)\n {2}failed {2}<b>\\u001b\[31mred on mini\/phone-1\n/);
  expect(stdout).toMatch(
    /\n {4}failing.yaml:5: assertTrue: .*\n {4}failure-tree.json, failure.png: tapfleet artifact download task_/,
  );
  expect(stdout).toMatch(/Errors of a phone or host.*\n {2}errored {2}broken /);
  expect(stdout).toMatch(/Flaky.*\n {2}flaky {2}flaky .*\n {4}attempt 1 failed/);
  expect(stdout).toMatch(/1 failed, 1 errored, 1 flaky in /);
  expect(stdout).not.toContain("\u001b");
  expect(await readFile(join(cwd, "r.xml"), "utf8")).toMatch(
    /<error [^]*<failure [^]*<flakyFailure /,
  );
  const html = await readFile(join(cwd, "r.html"), "utf8");
  expect(html.match(/src="data:image\/png;base64,iVBOR/g)).toHaveLength(5);
  const files = await readdir(join(cwd, "files"), { recursive: true });
  expect(files.filter((path) => /attempt-[12]\/failure.png$/.test(path))).toHaveLength(5);
});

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

test("no variable's value is shown or logged, and a secret leaves the database", async () => {
  const steps = `- launchApp
- tapOn: { id: email }
- inputText: \${PLAIN} \${MAESTRO_SHELL} \${HIDDEN}
- assertVisible: plain-.{4} shell-.{4} hidden-.{4}
- extendedWaitUntil: { visible: "\${PLAIN} \${HIDDEN} nope", timeout: 1 }`;
  const { run, plane, agent, cwd } = await startFleet({
    "a.yaml": flow(steps, "", "dev.tapfleet.signin"),
  });
  const { token } = await plane.admin.access.createApiKey({
    name: "other",
    access: { role: Role.TENANT_ADMIN },
  });

  const own = await run(
    "run a.yaml -e PLAIN=plain-7431 --secret HIDDEN --junit r.xml --html r.html --artifacts files",
    { HIDDEN: "hidden-8062", MAESTRO_SHELL: "shell-2958" },
  );
  const other = await run(`runs report ${idIn(own.stdout, "run")} --json`, {
    TAPFLEET_TOKEN: token,
  });

  expect([own.code, other.code]).toEqual([1, 1]);
  expect(own.stdout).toMatch(/passed .* inputText: \$\{PLAIN}.*\n +passed .* assertVisible/);
  expect(own.stdout).toMatch(/runs rerun run_\w+ --secret HIDDEN/);
  const read = (path: string) => readFile(join(cwd, path), "utf8");
  const events = await plane.sql("events");
  const seen = [
    own,
    other,
    plane.logLines,
    agent.logLines,
    events,
    await read("r.xml"),
    await read("r.html"),
  ];
  expect(JSON.stringify(seen)).not.toMatch(/plain-7431|shell-2958|hidden-8062/);

  const files = await readdir(join(cwd, "files"), { recursive: true });
  const tree = await read(join("files", files.find((path) => path.endsWith(".json")) ?? ""));
  expect(tree).toContain("***");
  expect(tree).not.toContain("hidden-8062");
  for (const table of await plane.sql("sqlite_master").where("type", "table").pluck("name")) {
    const cells = (await plane.sql(table)).flatMap((row) => Object.values(row).map(String));
    expect(cells.join()).not.toContain("hidden-8062");
  }
});

const noServer = { TAPFLEET_URL: `http://127.0.0.1:${await freePort()}` };

// There is no server here, so a mistake that got as far as the submit would exit with 3.
test.for([
  [["a.yaml", "--device", ""], /--device: is empty/],
  [["a.yaml", "--secret", "ABSENT"], /ABSENT is not set/],
  [["a.yaml", "--secret", "PASSWORD=hunter2"], /^error: --secret: takes the name [^=]*$/],
  [["a.yaml", "--junit", "a.yaml/r.xml"], /--junit: a.yaml is not a folder/],
  [["a.yaml", "--html", "skip.yaml"], /looks like a flow/],
  [["a.yaml", "--detach", "--junit", "r.xml"], /cannot be used with/],
  [["skip.yaml"], /skip.yaml:4: [^]*--skip clearKeychain/],
] as const)("%j is refused before the submit", async ([args, message]) => {
  const cwd = await folderWith({ "a.yaml": flow(tapOnce), "skip.yaml": flow("- clearKeychain") });
  const { code, stderr } = await tapfleet(["run", ...args], { cwd, env: noServer });
  expect(stderr).toMatch(message);
  expect(code).toBe(2);
});

test("a run over the size of a request is refused before the submit", async () => {
  const flows = Array.from({ length: 17 }, (_, n) => [`${n}.yaml`, flow("- runScript: big.js")]);
  const cwd = await folderWith({ ...Object.fromEntries(flows), "big.js": "//".repeat(520_000) });
  const { code, stderr } = await tapfleet(["run", "."], { cwd, env: noServer });
  expect(stderr).toMatch(/come to 16.9 MiB, and a run holds 16 MiB/);
  expect(code).toBe(2);
});
