import type { Launch } from "./apps/app.js";
import { CounterApp, type CounterState } from "./apps/counter.js";
import { LabApp, type LabState, type LabTiming } from "./apps/lab.js";
import { ListApp, type ListState } from "./apps/list.js";
import { SafariApp, type SafariState } from "./apps/safari.js";
import { SignInApp, type SignInState } from "./apps/sign-in.js";
import type { Orientation } from "./device/device.js";
import { topProcess } from "./device/display.js";
import type { Runner } from "./wda/runner.js";
import type { Settings } from "./wda/settings.js";

/** A copy of everything that a test may want to check. An app's state outlasts the app. */
export interface PhoneState {
  foregroundApp: string;
  /** Bundle ids, without SpringBoard's. */
  runningApps: string[];
  /** Every cold launch, in order. */
  launches: Launch[];
  locked: boolean;
  orientation: Orientation;
  appearance: "light" | "dark";
  keyboardShown: boolean;
  /** The title of the alert on top, whether the app's or the system's. */
  alert: string | undefined;
  pasteboard: string | undefined;
  location: { latitude: number; longitude: number } | undefined;
  /** Hardware buttons, in lower case. */
  pressedButtons: string[];
  sessionId: string | null;
  settings: Settings;
  signIn: SignInState;
  list: ListState;
  counter: CounterState;
  safari: SafariState;
  lab: LabState;
}

export interface BuiltInApps {
  signIn: SignInApp;
  list: ListApp;
  counter: CounterApp;
  safari: SafariApp;
  lab: LabApp;
}

export function createBuiltInApps(labTiming?: LabTiming): BuiltInApps {
  return {
    signIn: new SignInApp(),
    list: new ListApp(),
    counter: new CounterApp(),
    safari: new SafariApp(),
    lab: new LabApp(labTiming),
  };
}

export function readState({ device, sessionId, settings }: Runner, apps: BuiltInApps): PhoneState {
  return structuredClone({
    foregroundApp: device.foreground.app.bundleId,
    runningApps: device.running.map(({ app }) => app.bundleId),
    launches: device.launches,
    locked: device.isLocked,
    orientation: device.orientation,
    appearance: device.appearance,
    keyboardShown: device.foreground.focus !== undefined,
    alert: topProcess(device).alert?.title,
    pasteboard: device.pasteboard?.content.toString(),
    location: device.location,
    pressedButtons: device.pressedButtons,
    sessionId,
    settings,
    signIn: apps.signIn.state,
    list: apps.list.state,
    counter: apps.counter.state,
    safari: apps.safari.state,
    lab: apps.lab.state,
  });
}
