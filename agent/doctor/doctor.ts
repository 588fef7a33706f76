import { TapfleetError } from "../../core/error.js";
import type { FileLock } from "../../core/files/file-lock.js";
import type { AgentSettings } from "../settings.js";
import { type LocalDevice, readDevices } from "../state/devices.js";
import { lockStateFolder } from "../state/folder-lock.js";
import { type Finding, ok, outcomeOf } from "./finding.js";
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
  let devices: LocalDevice[] = [];
  const list = await outcomeOf(async () =>
    ok(`${(devices = await readDevices(stateDir)).length} added`),
  );
  const chosen = devices.filter(({ name }) => name === (options.device?.normalize() ?? name));
  if (options.device !== undefined && chosen.length === 0 && list.verdict === "ok") {
    throw new TapfleetError(
      "not_found",
      `this host has no device "${options.device}"; see \`tapfleet agent device list\``,
    );
  }

  const lock = exercise ? await keepAgentOut(settings) : undefined;
  try {
    const reasons = new Map<string, string>();
    const host = {
      ...(await checkLink(settings, reasons)),
      devices: list,
      usbmuxd: await checkUsbmuxd(devices),
    };
    const phones = await Promise.all(
      chosen.map((device) =>
        checkDevice(device, { stateDir, exercise, signal, lastReason: reasons.get(device.name) }),
      ),
    );
    const own = Object.entries(host).map(([check, outcome]) => ({
      subject: "host",
      check,
      ...outcome,
    }));
    return [...own, ...phones.flat()];
  } finally {
    await lock?.release();
  }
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
