type Row = Record<string, unknown> & { id: string };

/** Everything in an installation that stays as it is while a server starts, in the API's JSON. */
export type Records = Awaited<ReturnType<typeof readRecords>>;

/** Reads with Connect's JSON, which every version answers. */
export async function readRecords(url: string, token: string, endedRunIds: string[]) {
  const call = async (method: string, request = {}) => {
    const reply = await fetch(`${url}/tapfleet.v1.${method}`, {
      method: "POST",
      headers: { authorization: `Bearer ${token}`, "content-type": "application/json" },
      body: JSON.stringify(request),
    });
    const body = await reply.json();
    if (!reply.ok) throw new Error(`${method} failed: ${JSON.stringify(body)}`);
    return body as Record<string, Row[]>;
  };
  const list = async (method: string, request = {}) =>
    Object.values(await call(method, { limit: 1000, ...request })).find(Array.isArray) ?? [];
  const only = (rows: Row[], ...keys: string[]) =>
    rows.map((row) => Object.fromEntries(keys.map((key) => [key, row[key]])));

  const [runs, tasks, artifacts] = [[], [], []] as [unknown[], unknown[], Row[]];
  for (const runId of endedRunIds) {
    runs.push(await call("TaskService/GetRun", { runId }));
    for (const { id } of await list("TaskService/ListTasks", { runId }))
      tasks.push(await call("TaskService/GetTask", { taskId: id }));
    artifacts.push(...(await list("ArtifactService/ListArtifacts", { runId })));
  }
  const owned = ["id", "name", "tenantId", "siteId", "epochId", "lifecycle"];
  return {
    tenants: await list("AccessService/ListTenants"),
    sites: await list("AccessService/ListSites"),
    users: await list("AccessService/ListUsers"),
    keys: await list("AccessService/ListApiKeys"),
    hosts: only(await list("FleetService/ListHosts"), ...owned),
    devices: only(await list("FleetService/ListDevices"), ...owned, "labels"),
    sessions: await list("SessionService/ListSessions", { includeEnded: true }),
    apps: await list("AppService/ListApps"),
    runs,
    tasks,
    artifacts,
    events: await list("EventService/ListEvents"),
  };
}
