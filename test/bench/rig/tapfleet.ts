import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { createAccount } from "../../../dist/agent/state/account.js";
import { addDevice } from "../../../dist/agent/state/devices.js";
import { loadSuite } from "../../../dist/client/flows/index.js";
import {
  Availability,
  createTapfleetClient,
  pages,
  type TapfleetClient,
} from "../../../dist/client/index.js";
import { startSimulatedPhone } from "../../../dist/simulator/index.js";
import { freePort } from "../../support/free-port.js";
import { defer, scratchFolder } from "./cleanup.js";
import { freshDatabase } from "./postgres.js";
import { startProgram, until } from "./processes.js";

const databases = ["PostgreSQL", "SQLite"] as const;
export type DatabaseName = (typeof databases)[number];
export type Server = Awaited<ReturnType<typeof startServer>>;

/** `BENCH_ONLY=SQLite` leaves out the systems, databases or inputs whose names lack that. `A|B` keeps both. */
export const isChosen = (name: string) =>
  (process.env["BENCH_ONLY"] ?? "").split("|").some((part) => name.includes(part));

export function chosenDatabases() {
  return databases.filter(isChosen);
}

/** `BENCH_NODE_FLAGS=--cpu-prof` profiles the server and the agent. */
export const tapfleet = [
  process.execPath,
  ...(process.env["BENCH_NODE_FLAGS"]?.split(" ") ?? []),
  fileURLToPath(new URL("../../../dist/cli/main.js", import.meta.url)),
];

/** The server as it ships: its own process, default settings, authentication and audit. */
export async function startServer(database: DatabaseName, settings: Record<string, string> = {}) {
  const listen = `127.0.0.1:${await freePort()}`;
  const token = "the-benchmarks-administrator";
  const dataDir = scratchFolder();
  const databaseUrl =
    database === "PostgreSQL" ? await freshDatabase() : `sqlite:${join(dataDir, "tapfleet.db")}`;
  const env = {
    CLOUD_LISTEN: listen,
    CLOUD_DATA_DIR: dataDir,
    CLOUD_DATABASE_URL: databaseUrl,
    CLOUD_ADMIN_TOKEN: token,
    ...settings,
  };
  const start = () => startProgram([...tapfleet, "server"], /listening/, env);
  const url = `http://${listen}`;
  const program = await start();
  const client = createTapfleetClient({ url, token });
  defer(() => client.close());
  return { url, token, env, client, program, start };
}

export async function startPhones(
  count: number,
  options: Parameters<typeof startSimulatedPhone>[0] = {},
) {
  const phones = await Promise.all(
    Array.from({ length: count }, () => startSimulatedPhone(options)),
  );
  defer(() => Promise.all(phones.map((phone) => phone.close())));
  return phones;
}

/** An agent in its own process. Resolves once its phones are idle. */
export function startAgent(server: Server, wdaUrls: string[]) {
  return startAgentWith(
    server,
    wdaUrls.map((wdaUrl) => ({ wdaUrl })),
  );
}

export async function startAgentWith(
  { client }: Server,
  phones: ({ wdaUrl: string; mjpegUrl?: string } | { udid: string })[],
  settings: Record<string, string> = {},
) {
  const name = "bench";
  const stateDir = scratchFolder();
  await createAccount(join(stateDir, "account.json"), {
    username: name,
    password: "bench-password",
  });
  for (const [index, phone] of phones.entries())
    await addDevice(stateDir, { name: `phone-${index}`, ...phone, labels: {} });
  const { joinString } = await client.fleet.createEnrollmentToken({});
  const env = { HOST_AGENT_STATE_DIR: stateDir, HOST_AGENT_ENROLLMENT_TOKEN: joinString };
  const program = await startProgram([...tapfleet, "agent", "run"], /connected/, {
    ...env,
    ...settings,
  });
  await until(
    "the phones to be idle",
    async () => (await countIdle(client, name)) === phones.length,
  );
  return program;
}

async function countIdle(client: TapfleetClient, host: string) {
  let idle = 0;
  for await (const { devices } of pages((cursor) =>
    client.fleet.listDevices({ selector: { host }, cursor }),
  )) {
    idle += devices.filter((device) => device.availability === Availability.IDLE).length;
  }
  return idle;
}

export async function compileFlow(text: string) {
  const path = join(scratchFolder(), "flow.yaml");
  writeFileSync(path, text);
  return (await loadSuite([path])).flows;
}
