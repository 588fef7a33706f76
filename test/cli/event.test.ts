import { expect, test } from "vitest";
import { startControlPlane } from "../support/control-plane.js";
import { spawnTapfleet, tapfleet } from "../support/processes.js";
import { ScriptedHost } from "../support/scripted-host.js";
import { commandsOf } from "./in-process.js";

async function start() {
  const plane = await startControlPlane("sqlite");
  const host = await ScriptedHost.join(plane);
  return { plane, host, env: { TAPFLEET_URL: plane.url, TAPFLEET_TOKEN: plane.adminToken } };
}

const parseLines = (text: string) =>
  text
    .split("\n")
    .slice(0, -1)
    .map((line) => JSON.parse(line));

test("each filter narrows the list", async () => {
  const { plane, host } = await start();
  await plane.admin.fleet.suspendDevice({ device: "phone" }, { correlationId: "ticket-7" });
  const run = commandsOf(plane);
  const types = async (flags: string) => {
    const { events = [] } = JSON.parse((await run(`event list ${flags} --json`)).stdout);
    return events.map((event: { type: string }) => event.type);
  };

  expect(await types("--correlation-id ticket-7")).toEqual(["device.suspended"]);
  expect(await types("--host mini --actor admin")).toEqual(["device.suspended"]);
  expect(await types("--device phone --site default --limit 1")).toEqual(["device.suspended"]);
  expect(await types(`--subject ${host.id} --type host.enrolled,device`)).toEqual([
    "host.enrolled",
  ]);
  expect(await types("--type token --since 1h")).toEqual(["token.used", "token.created"]);
  expect(await types("--type token --after 0")).toEqual(["token.created", "token.used"]);
  expect(await types("--until 2020-01-31")).toEqual([]);
  for (const time of ["2030-02-31", "01/02/2030", "2030-01-31T12:00:00"])
    await expect(types(`--since ${time}`)).rejects.toThrow("is not a time");
});

test("export spans pages, and keeps formulas as text", async () => {
  const { plane, env } = await start();
  await plane.admin.fleet.suspendHost({ host: "mini", reason: '=SUM(1,"é")' });
  const { serial: _, ...row } = await plane.sql("events").where("type", "host.suspended").first();
  await plane.sql.batchInsert("events", Array(1100).fill({ ...row, position: null }), 100);

  const exported = (...flags: string[]) =>
    tapfleet(["event", "export", "--type", "host.suspended", ...flags], { env });
  const events = parseLines((await exported()).stdout);
  expect(new Set(events.map((event) => event.id)).size).toBe(1101);
  expect(events[0].reason).toBe('=SUM(1,"é")');
  const [header, ...rows] = (await exported("--format", "csv")).stdout.trimEnd().split("\n");
  expect(header).toContain('"old_state","new_state","reason"');
  expect(rows).toHaveLength(1101);
  expect(rows[0]).toContain(`"active","suspended","'=SUM(1,""é"")"`);
});

test("--follow misses nothing that happened while its server was away", async () => {
  const { plane, env } = await start();
  const follower = spawnTapfleet(["event", "list", "--follow", "--json", "--type=site"], { env });
  const followed = () => parseLines(follower.output.stdout).map((event) => event.subjectId);
  const ids: (string | undefined)[] = [];
  const createSite = async ({ admin }: typeof plane, name: string) =>
    ids.push((await admin.access.createSite({ name })).site?.id);

  await follower.printed(/Following/);
  await createSite(plane, "before");
  await expect.poll(followed).toEqual(ids);
  await plane.stop();
  const elsewhere = await plane.replica();
  await createSite(elsewhere, "during");
  await elsewhere.stop();
  await plane.restart();
  await createSite(plane, "after");
  await expect.poll(followed).toEqual(ids);
});
