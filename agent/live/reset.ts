import type { Logger } from "pino";
import { TapfleetError } from "../../core/error.js";
import type { Phone } from "../driver/index.js";

/** In order of preference. None of them grants, buys, sends or deletes anything. */
const harmlessButtons = [
  /^(cancel|not now|later|remind me later|close|dismiss|ignore)$/i,
  /^(abbrechen|annuler|cancelar|annulla|annuleer|avbryt|отменить|キャンセル|取消|취소)$/i,
  /^(don[’']t allow|ask app not to track|no,? thanks|no)$/i,
];
const maxAlerts = 10;

/** WDA's defaults for the settings that a new session leaves as the last one set them. */
const lastingSettings = {
  mjpegServerFramerate: 10,
  mjpegServerScreenshotQuality: 25,
  mjpegScalingFactor: 100,
  mjpegFixOrientation: false,
  respectSystemAlerts: false,
  enforceCustomSnapshots: false,
  includeHittableInPageSource: false,
  includeNativeFrameInPageSource: false,
  includeNativeAccessibilityElementInPageSource: false,
  includeMinMaxValueInPageSource: false,
  includeCustomActionsInPageSource: false,
};

/** Stopping the home screen or WDA's own runner would take the phone from everyone. */
export function canStop(bundleId: string): boolean {
  return (
    /^[\w.-]{1,200}$/.test(bundleId) &&
    !/^com\.apple\.springboard$|\.xctrunner$|WebDriverAgentRunner/i.test(bundleId)
  );
}

/**
 * Undoes what a holder left, as far as WDA can. Rejects if WDA does not answer. A step that it
 * refuses, as iOS before 16.4 does the location, is passed over.
 */
export async function resetPhone(phone: Phone, launchedApps: string[], log: Logger): Promise<void> {
  // First, since the holder's own session may be tied to an app, or answer alerts by itself.
  await phone.renewSession();
  await unlessRefused(phone.changeSettings(lastingSettings));
  await wakePhone(phone);
  // Before anything is read, since a frozen app would hang that.
  for (const bundleId of launchedApps) await unlessRefused(phone.terminateApp(bundleId));
  // Under a system alert, iOS may name the home screen as the app in front.
  await unlessRefused(dismissAlerts(phone));
  const inFront = await phone.activeApp();
  if (canStop(inFront)) await unlessRefused(phone.terminateApp(inFront));
  await unlessRefused(phone.setOrientation("PORTRAIT"));
  await unlessRefused(phone.clearLocation());
  await unlessRefused(phone.goHome());
  if (!(await unlessRefused(dismissAlerts(phone))))
    log.warn("an alert with no harmless button is left open");
}

/** A phone with a passcode stays locked. */
export async function wakePhone(phone: Phone): Promise<void> {
  if (await phone.isLocked()) await unlessRefused(phone.unlock());
}

/** Gives whether none is left. */
async function dismissAlerts(phone: Phone): Promise<boolean> {
  for (let count = 0; count < maxAlerts; count++) {
    const buttons = await phone.alertButtons();
    if (buttons.length === 0) return true;
    const harmless = findHarmless(buttons);
    if (harmless === undefined) return false;
    await phone.answerAlert(harmless);
  }
  return false;
}

/** Beside another button, OK agrees to something. */
function findHarmless(buttons: string[]): string | undefined {
  const harmless = buttons.length === 1 ? [/^ok$/i, ...harmlessButtons] : harmlessButtons;
  return harmless.flatMap((labels) => buttons.filter((button) => labels.test(button)))[0];
}

function unlessRefused<T>(step: Promise<T>): Promise<T | undefined> {
  return step.catch((error: unknown) => {
    if (error instanceof TapfleetError && error.code === "failed_precondition") return undefined;
    throw error;
  });
}
