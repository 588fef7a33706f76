import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { addDevice } from "../../../agent/index.js";
import { createAccount } from "../../../agent/state/account.js";
import { createTapfleetClient } from "../../../client/client.js";
import { parseJoinString } from "../../../core/join-string.js";
import { idleDevices, startPhone } from "../../support/agent.js";
import { type Dialect, scratchFolder } from "../../support/databases.js";
import { freePort } from "../../support/free-port.js";
import { startCluster } from "../../support/postgres-cluster.js";
import type { Ledger } from "../ledger.js";
import { startLink } from "./link.js";
import { insist, insistOnSecret, until } from "./patience.js";
import { Program } from "./program.js";

export interface FleetOptions {
  /** The folder of the compiled product. */
  build: string;
  database: Dialect;
  hosts: number;
}

export type Fleet = Awaited<ReturnType<typeof startFleet>>;
export type Host = Fleet["hosts"][number];

const phonesPerHost = 3;
export const holdMs = 3000;

/** Short enough for a fault of a few seconds to outlast a lease. */
const timing = {
  CLOUD_HEARTBEAT: "1s",
  CLOUD_LEASE_HOLD: `${holdMs}ms`,
  CLOUD_LEASE: "4s",
  CLOUD_OFFLINE_AFTER: "4s",
  CLOUD_KEEPALIVE: "2s",
  CLOUD_RECONNECT_MIN: "50ms",
  CLOUD_RECONNECT_MAX: "500ms",
  CLOUD_POLL: "500ms",
  CLOUD_RUN_TIMEOUT: "60s",
};

/** Servers and agents as processes. The phones are in this one, where no fault reaches their record. */
export async function startFleet(options: FleetOptions, ledger: Ledger) {
  const { build } = options;
  const token = ledger.noteSecret("the-administrators-key");
  const postgres = options.database === "postgres" ? await startPostgres() : undefined;
  const ports = await Promise.all(postgres ? [freePort(), freePort()] : [freePort()]);
  const dataDir = await scratchFolder();
  const env = {
    ...timing,
    ...(postgres && { CLOUD_DATABASE_URL: postgres.url }),
    CLOUD_DATA_DIR: dataDir,
    CLOUD_ADMIN_TOKEN: token,
  };
  const dial = (url: string) => {
    const client = createTapfleetClient({ url, token });
    onTestFinished(() => client.close());
    return client;
  };
  const servers = ports.map((port) => {
    const url = `http://127.0.0.1:${port}`;
    const own = { CLOUD_LISTEN: `127.0.0.1:${port}`, CLOUD_PEER_URL: url };
    return { program: new Program(build, ["server"], { ...env, ...own }), client: dial(url) };
  });
  await Promise.all(servers.map(({ program }) => startServer(program)));

  const callersLink = await startLink(ports, 0);
  const admin = dial(callersLink.url);
  const newToken = async (host?: string) => {
    const { joinString } = await insistOnSecret(() => admin.fleet.createEnrollmentToken({ host }));
    return ledger.noteSecret(parseJoinString("join", joinString).token);
  };

  const startHost = async (_: unknown, index: number) => {
    const name = `host-${index}`;
    const stateDir = await scratchFolder();
    const link = await startLink(ports, index);
    const phones = [];
    for (let count = 0; count < phonesPerHost; count++) {
      const phone = await startPhone({ mjpegPort: false });
      ledger.observe(phone, { name: `${name}/phone-${count}`, host: name });
      await addDevice(stateDir, { name: `phone-${count}`, wdaUrl: phone.url, labels: {} });
      phones.push(phone);
    }
    await createAccount(join(stateDir, "account.json"), {
      username: name,
      password: "lab-password",
    });
    const program = new Program(build, ["agent", "run"], {
      HOST_AGENT_STATE_DIR: stateDir,
      HOST_AGENT_CONTROL_PLANE_URL: link.url,
      HOST_AGENT_ENROLLMENT_TOKEN: await newToken(),
    });
    program.start();
    return { name, stateDir, link, phones, program };
  };
  const hosts = await Promise.all(Array.from({ length: options.hosts }, startHost));

  const untilAllIdle = () =>
    until(
      "every phone to be idle",
      async () => (await insist(() => idleDevices(admin))).length === hosts.length * phonesPerHost,
    );
  await untilAllIdle();
  return { dataDir, postgres, servers, hosts, admin, callersLink, newToken, untilAllIdle };
}

/** A cluster of the run's own, with durable commits, so that it can be crashed. */
async function startPostgres() {
  const cluster = (await startCluster()) ?? expect.unreachable("PostgreSQL is not installed");
  onTestFinished(() => cluster.stop());
  return cluster;
}

export function startServer(program: Program) {
  program.start();
  return until("a server to listen", () => program.recentLog.includes("listening"));
}

export function startAgent(program: Program) {
  program.start();
  return until("an agent to start", () => program.recentLog.includes("the agent has started"));
}
