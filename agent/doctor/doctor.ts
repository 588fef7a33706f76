import { messageOf, TapfleetError } from "../../core/error.js";
import type { FileLock } from "../../core/files/file-lock.js";
import type { AgentSettings } from "../settings.js";
import { deviceNamed, type LocalDevice, readDevices } from "../state/devices.js";
import { lockStateFolder } from "../state/folder-lock.js";
import { failed, type Finding, ok, type Outcome } from "./finding.js";
import { checkLink, checkUsbmuxd } from "./host-checks.js";
import { checkDevice } from "./phone-checks.js";

export interface DoctorOptions {
  /** Also drives each phone, and starts its WDA if it has a launcher. */
  exercise: boolean;
  /** The local name of the one phone to check. */
  device?: string;
  signal: AbortSignal;
}

export async function examine(settings: AgentSettings, options: DoctorOptions): Promise<Finding[]> {
  const { stateDir } = settings;
  const { exercise, signal } = options;
  const { devices, chosen, outcome: list } = await checkDeviceList(stateDir, options.device);

  const lock = exercise ? await keepAgentOut(settings) : undefined;
  try {
    const { server, tls, identity, healthReasons } = await checkLink(settings);
    const host = {
      server,
      TLS: tls,
      identity,
      devices: list,
      usbmuxd: await checkUsbmuxd(devices),
    };
    const own = Object.entries(host).map(([check, outcome]) => ({
      subject: "host",
      check,
      ...outcome,
    }));
    const phones = await Promise.all(
      chosen.map((device) => {
        const lastReason = healthReasons.get(device.name);
        return checkDevice(device, { stateDir, exercise, signal, lastReason });
      }),
    );
    return [...own, ...phones.flat()];
  } finally {
    await lock?.release();
  }
}

/** A list that cannot be read is a finding, but a name that is not in it is a mistake. */
async function checkDeviceList(
  stateDir: string,
  name: string | undefined,
): Promise<{ devices: LocalDevice[]; chosen: LocalDevice[]; outcome: Outcome }> {
  let devices: LocalDevice[];
  try {
    devices = await readDevices(stateDir);
  } catch (error) {
    return { devices: [], chosen: [], outcome: failed(messageOf(error)) };
  }
  const chosen = name === undefined ? devices : [deviceNamed(devices, name)];
  return { devices, chosen, outcome: ok(`${devices.length} added`) };
}

/** A new WDA session ends the one before it, so even an idle agent would be disturbed. */
async function keepAgentOut(settings: AgentSettings): Promise<FileLock> {
  return lockStateFolder(settings).catch((error: unknown) => {
    if (!(error instanceof TapfleetError)) throw error;
    throw new TapfleetError(
      "failed_precondition",
      "--exercise would disturb the phones of the agent that is running; stop it first, or leave the flag out",
    );
  });
}
