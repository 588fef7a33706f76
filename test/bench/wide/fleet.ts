import { pages } from "../../../dist/client/index.js";
import { timeEach } from "../rig/figures.js";
import { commandLine, jsonCaller, openConsole } from "../rig/interfaces.js";
import { copyHost, openDatabase } from "../rig/seed.js";
import { startAgent, startPhones, startServer } from "../rig/tapfleet.js";

async function readAll(readPage: (cursor: string) => Promise<{ nextCursor: string }>) {
  const read = [];
  for await (const page of pages(readPage)) read.push(page);
  return read;
}

export async function fleet(devices: number): Promise<Record<string, number>> {
  const server = await startServer("PostgreSQL");
  const [phone] = await startPhones(1);
  await startAgent(server, [phone.url]);
  const sql = openDatabase(server);
  await copyHost(sql, devices / 4);
  await sql.raw("analyze");

  const [cli, json, page] = [commandLine(server), jsonCaller(server), await openConsole(server)];
  const counts = page.getByRole("group", { name: "Counts" });
  return timeEach(5, {
    "gRPC: every page of ListDevices, ms": () =>
      readAll((cursor) => server.client.fleet.listDevices({ cursor, limit: 1000 })),
    "Connect JSON: the same, ms": () =>
      readAll((cursor) => json("/tapfleet.v1.FleetService/ListDevices", { cursor, limit: 1000 })),
    "CLI: device list, ms": () => cli("device", "list"),
    "CLI: host list, ms": () => cli("host", "list"),
    "Console: from reload to the whole fleet, ms": async () => {
      await page.reload();
      await counts
        .getByText((devices + 1).toLocaleString("en"))
        .first()
        .waitFor();
    },
  });
}
