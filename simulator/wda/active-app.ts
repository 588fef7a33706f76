import type { AppProcess } from "../device/app-process.js";
import type { Device } from "../device/device.js";
import { displayedProcesses, isUnderBanner } from "../device/display.js";
import { WdaError } from "./error.js";
import type { Session } from "./session.js";
import { type Settings, parsePoint } from "./settings.js";

/** The apps that iOS calls active: the one in front, and SpringBoard while it shows a banner. */
export function activeApps(device: Device): AppProcess[] {
  return device.banner || isAlertInFront(device) ? displayedProcesses(device) : [device.foreground];
}

/** SpringBoard counts as running in the foreground whichever app is in front. */
export function isInForeground(device: Device, process: AppProcess): boolean {
  return process === device.foreground || process === device.springboard;
}

/** The app that a session has named, if commands address it. This follows WDA's `FBSession`. */
export function namedApp(
  device: Device,
  settings: Settings,
  session: Session | undefined,
): AppProcess | undefined {
  if (!session) return undefined;
  const { defaultActiveApplication: preferredId } = settings;
  const preferred = preferredId === "auto" ? undefined : device.processOf(preferredId);
  if (preferred && isInForeground(device, preferred)) return preferred;

  const { testedApp } = session;
  if (!testedApp) return undefined;
  const tested = device.processOf(testedApp.bundleId);
  if (!tested && testedApp.isExpectedToRun) {
    throw new WdaError(
      "invalid element state",
      `The application under test with bundle id '${testedApp.bundleId}' is not running, possibly crashed`,
    );
  }
  if (tested !== device.foreground) return undefined;
  const isInterrupted = device.springboard.alert ?? device.banner;
  return settings.respectSystemAlerts && isInterrupted ? device.springboard : tested;
}

/** Of the active apps, the one that lies under the detection point. */
export function detectedApp(device: Device, settings: Settings): AppProcess {
  const isSystemThere =
    isAlertInFront(device) || isUnderBanner(device, parsePoint(settings.activeAppDetectionPoint));
  return isSystemThere ? device.springboard : device.foreground;
}

function isAlertInFront({ options, springboard }: Device): boolean {
  return options.systemAlerts === "in front" && springboard.alert !== undefined;
}
