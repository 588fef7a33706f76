import { createTapfleetClient, Role, TaskState } from "../../dist/client/index.js";
import { sampleDispatch } from "./latency.js";
import { oneStepRunner } from "./peers/queues.js";
import { defer, scoped } from "./rig/cleanup.js";
import { median, printTable, timeEach } from "./rig/figures.js";
import { until } from "./rig/processes.js";
import { copyHistory, openDatabase } from "./rig/seed.js";
import {
  chosenDatabases,
  compileFlow,
  type DatabaseName,
  startAgent,
  startPhones,
  startServer,
} from "./rig/tapfleet.js";

const finished = Number(process.env["BENCH_HISTORY"] ?? 1_000_000);
const queued = finished / 10;

export default async function history() {
  for (const database of chosenDatabases()) {
    // Lists are compared on full pages, so "empty" holds just enough to fill one.
    const empty = await scoped(() => measure(database, 100, 0));
    const full = await scoped(() => measure(database, finished, queued));
    printTable(
      `${database} with ${finished.toLocaleString("en")} finished tasks, and ${queued.toLocaleString("en")} queued that match nothing`,
      Object.entries(empty).map(([call, emptyMs]) => ({
        Call: call,
        "Empty, p50 ms": emptyMs,
        "Full, p50 ms": full[call],
        Ratio: full[call] / emptyMs,
      })),
    );
  }
}

async function measure(
  database: DatabaseName,
  finishedCount: number,
  queuedCount: number,
): Promise<Record<string, number>> {
  const server = await startServer(database, { CLOUD_MAX_QUEUED_TASKS: "200000" });
  // Unlike the first administrator's, this key's queries are held to its tenant.
  const access = { role: Role.TENANT_ADMIN };
  const { token } = await server.client.access.createApiKey({ name: "bench", access });
  const client = createTapfleetClient({ url: server.url, token });
  defer(() => client.close());
  const { tasks, fleet, events } = client;
  const [phone] = await startPhones(1);
  await startAgent(server, [phone.url]);
  const runOne = await oneStepRunner(server);
  await runOne();
  await events.listEvents({});

  const sql = openDatabase(server);
  await server.program.stop();
  await copyHistory(sql, finishedCount);
  await server.start();
  const [flow] = await compileFlow("appId: any\n---\n- scroll\n");
  // Half are filed where the phone looks, and half under labels that it lacks.
  for (let run = 0; run < queuedCount / 5000; run++) {
    const selector = run % 2 === 0 ? { ios: `${90 + run}` } : { labels: { rack: `${run}` } };
    await tasks.submitRun(
      { flows: Array(5000).fill(flow), selector, wait: true },
      { timeoutMs: 120_000 },
    );
  }
  await events.listEvents({ limit: 1 }, { timeoutMs: 120_000 });
  if (database === "PostgreSQL") await sql.raw("vacuum analyze").then(() => sql.raw("checkpoint"));
  await until("the phone to be back", () => runOne().then(() => true));

  const dispatch = median(await sampleDispatch(200, phone, runOne));
  const { runs } = await tasks.listRuns({ limit: 1 });
  const calls = {
    "Watch a run": () => tasks.watchRun({ runId: runs[0].id })[Symbol.asyncIterator]().next(),
    "List tasks": () => tasks.listTasks({}),
    "List succeeded tasks": () => tasks.listTasks({ state: TaskState.SUCCEEDED }),
    "List failed tasks": () => tasks.listTasks({ state: TaskState.FAILED }),
    "List a device's tasks": () => tasks.listTasks({ device: "phone-0" }),
    "List runs": () => tasks.listRuns({}),
    "List open leases": () => fleet.listLeases({}),
    "List devices": () => fleet.listDevices({}),
    "List events": () => events.listEvents({ newestFirst: true }),
    "List events of one type": () =>
      events.listEvents({ filter: { types: ["host.enrolled"] }, newestFirst: true }),
    "List hosts' events": () =>
      events.listEvents({ filter: { types: ["host"] }, newestFirst: true }),
    "List tasks' events": () =>
      events.listEvents({ filter: { types: ["task"] }, newestFirst: true }),
    "List events of one call": () => events.listEvents({ filter: { correlationId: "none" } }),
  };
  return { "Submit to first WDA command": dispatch, ...(await timeEach(100, calls)) };
}
