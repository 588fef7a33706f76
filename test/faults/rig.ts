import { join } from "node:path";
import { onTestFinished } from "vitest";
import { addDevice } from "../../agent/index.js";
import { createAccount } from "../../agent/state/account.js";
import { createTapfleetClient } from "../../client/client.js";
import { startPhone, untilIdle } from "../support/agent.js";
import { briskTiming } from "../support/control-plane.js";
import { type Dialect, freshStorage, scratchFolder } from "../support/databases.js";
import { flowOf, submit } from "../support/flows.js";
import { freePort } from "../support/free-port.js";
import { spawnTapfleet } from "../support/processes.js";

export const adminToken = "the-administrators-key";
const tapTwice = await flowOf("- launchApp\n- tapOn: Add one\n- tapOn: Add one");

/** A server and an agent as processes of their own, and one phone. */
export async function startProcesses(dialect: Dialect, moreForAgent: Record<string, string> = {}) {
  const enrollmentToken = "the-enrollment-token";
  const listen = `127.0.0.1:${await freePort()}`;
  const serverEnv = {
    ...(await freshStorage(dialect)),
    ...briskTiming,
    CLOUD_LISTEN: listen,
    CLOUD_ADMIN_TOKEN: adminToken,
    CLOUD_ENROLLMENT_TOKENS_JSON: JSON.stringify([enrollmentToken]),
  };
  const stateDir = await scratchFolder();
  const agentEnv = {
    HOST_AGENT_STATE_DIR: stateDir,
    HOST_AGENT_CONTROL_PLANE_URL: `http://${listen}`,
    HOST_AGENT_ENROLLMENT_TOKEN: enrollmentToken,
    ...moreForAgent,
  };
  const startServer = async () => {
    const server = spawnTapfleet(["server"], { env: serverEnv });
    await server.printed(/listening/);
    return server;
  };
  const startAgent = () => spawnTapfleet(["agent", "run"], { env: agentEnv });

  const phone = await startPhone();
  await addDevice(stateDir, { name: "phone", wdaUrl: phone.url, labels: {} });
  await createAccount(join(stateDir, "account.json"), {
    username: "lab",
    password: "lab-password",
  });
  const server = await startServer();
  const agent = startAgent();
  const admin = createTapfleetClient({ url: `http://${listen}`, token: adminToken });
  onTestFinished(() => admin.close());
  await untilIdle(admin, 1);

  /** Submits two tasks, and resolves with the first held at its first tap. */
  const startWork = async () => {
    const hold = phone.faults.hold("POST /actions");
    const running = await submit(admin, { flows: [tapTwice] });
    await hold.reached;
    return { hold, running, queued: await submit(admin) };
  };
  return { admin, phone, stateDir, server, agent, startServer, startAgent, startWork };
}
