import { join } from "node:path";
import { onTestFinished, vi } from "vitest";
import {
  type CableOptions,
  type SimulatedPhoneOptions,
  startSimulatedUsbmuxd,
} from "../../simulator/index.js";
import { startPhone } from "../support/agent.js";
import { scratchFolder } from "../support/databases.js";

/** A simulated usbmuxd, which is the only one that this process and its children then see. */
export async function startUsb() {
  const usbmuxd = await startSimulatedUsbmuxd(join(await scratchFolder(), "usbmuxd"));
  // Never put back, so that whatever outlives a test cannot fall through to the system's socket.
  vi.stubEnv("USBMUXD_SOCKET_ADDRESS", usbmuxd.socketPath);
  onTestFinished(() => usbmuxd.close());
  return {
    usbmuxd,
    env: { USBMUXD_SOCKET_ADDRESS: usbmuxd.socketPath },
    plugIn: async (cable: CableOptions = {}, phone: SimulatedPhoneOptions = {}) =>
      usbmuxd.attach(await startPhone(phone), cable),
  };
}
