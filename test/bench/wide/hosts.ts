import { join } from "node:path";
import { startSimulatedUsbmuxd } from "../../../dist/simulator/index.js";
import { defer, scratchFolder } from "../rig/cleanup.js";
import { memoryMiBOf } from "../rig/processes.js";
import { startAgentWith, startPhones, startServer } from "../rig/tapfleet.js";

/** A server on PostgreSQL, and one host whose phones are reached by URL. */
export async function startFleet(phoneCount: number) {
  const phones = await startPhones(phoneCount);
  return startWith(phones.map(({ url }) => ({ wdaUrl: url })));
}

/** The same with one phone on a cable, which builds and video need. */
export async function startCabledFleet(settings: Record<string, string> = {}) {
  const usbmuxd = await startSimulatedUsbmuxd(join(scratchFolder(), "usbmuxd"));
  defer(() => usbmuxd.close());
  const [phone] = await startPhones(1);
  const { udid } = usbmuxd.attach(phone);
  return startWith([{ udid }], { ...settings, USBMUXD_SOCKET_ADDRESS: usbmuxd.socketPath });
}

async function startWith(phones: Parameters<typeof startAgentWith>[1], settings = {}) {
  const server = await startServer("PostgreSQL");
  const agent = await startAgentWith(server, phones, settings);
  const peaks = () => ({
    "Server's peak memory, MiB": memoryMiBOf(server.program.pid).peak,
    "Agent's peak memory, MiB": memoryMiBOf(agent.pid).peak,
  });
  return { server, agent, peaks };
}
