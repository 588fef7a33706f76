import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Role } from "../../gen/tapfleet/v1/access_service_pb.js";
import { TaskState } from "../../gen/tapfleet/v1/task_pb.js";
import { newSite, withKey } from "../access/rig.js";
import { countOnce } from "../support/flows.js";
import { ScriptedHost } from "../support/scripted-host.js";
import { startCaller } from "./run-rig.js";

test("a caller who sees only the tasks that passed is not told that the run passed", async () => {
  const { plane, cwd, run } = await startCaller({});
  const [site, labels] = [await newSite(plane, "lab"), { team: "payments" }];
  const ours = await ScriptedHost.join(plane, { site, phones: [{ name: "ours", labels }] });
  const theirs = await ScriptedHost.join(plane, { site: "default" });
  const submitted = await plane.admin.tasks.submitRun({ flows: [countOnce, countOnce] });
  await ours.work(TaskState.SUCCEEDED);
  await theirs.work(TaskState.FAILED);

  const role = Role.SITE_OPERATOR;
  const keys = {
    watch: await withKey(plane, { access: { role, allSites: true }, selector: { labels } }),
    report: await withKey(plane, { access: { role, sites: [site] } }),
  };

  for (const [command, { token }] of Object.entries(keys)) {
    const { code, stdout } = await run(
      `runs ${command} ${submitted.run?.id} --junit j.xml --html r.html`,
      { TAPFLEET_TOKEN: token },
    );

    expect(code).toBe(3);
    expect(stdout).toContain("You may not see 1 of this run's 2 tasks");
    expect(await readFile(join(cwd, "j.xml"), "utf8")).toContain('failures="0" errors="1"');
    expect(await readFile(join(cwd, "r.html"), "utf8")).toContain("You may not see 1 of");
  }
});
