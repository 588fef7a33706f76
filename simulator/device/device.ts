import { randomUUID } from "node:crypto";
import type { App, Launch } from "../apps/app.js";
import { createSpringboard, runnerApp, springboardId } from "../apps/system.js";
import { remember } from "../bounded.js";
import type { Size } from "../screen/geometry.js";
import { AppProcess } from "./app-process.js";
import { Installs } from "./installs.js";
import type { Profile } from "./profiles.js";
import type { Swipe, Tap } from "./touch.js";

export type Orientation = "portrait" | "upside down" | "landscape left" | "landscape right";

export interface DeviceOptions {
  profile: Profile;
  iosVersion: string;
  wifiAddress: string | undefined;
  apps: App[];
  /** Opens in place of any app that is not installed. */
  standIn?: App;
  now: () => number;
}

/** iOS would not launch an app. */
export class LaunchError extends Error {
  constructor(
    readonly reason: "not installed" | "locked",
    message: string,
  ) {
    super(message);
  }
}

/** The phone itself, which outlives any run of WDA on it. */
export class Device {
  readonly vendorId = randomUUID().toUpperCase();
  readonly springboard: AppProcess;
  readonly installs: Installs;
  readonly launches: Launch[] = [];
  readonly taps: Tap[] = [];
  readonly swipes: Swipe[] = [];
  readonly pressedButtons: string[] = [];
  orientation: Orientation = "portrait";
  appearance: "light" | "dark" = "light";
  location: { latitude: number; longitude: number } | undefined;
  pasteboard: { type: string; content: Buffer } | undefined;
  battery = { level: 1, state: 3 };
  thermalState = 0;
  hasPasscode = false;
  /** How often it has been locked or unlocked. */
  lockChanges = 0;
  #isLocked = false;
  #front: AppProcess;
  #lastPid = 1000;
  readonly #processes = new Map<App, AppProcess>();

  constructor(readonly options: DeviceOptions) {
    this.installs = new Installs(options.apps, (bundleId) => this.terminate(bundleId));
    this.springboard = this.#spawn(createSpringboard(options.apps, () => this.#isLocked));
    this.#front = this.springboard;
  }

  get isLocked(): boolean {
    return this.#isLocked;
  }

  get foreground(): AppProcess {
    return this.#isLocked ? this.springboard : this.#front;
  }

  get running(): AppProcess[] {
    return [...this.#processes.values()];
  }

  /** The home screen of an iPhone stays upright however the phone is held. */
  isLandscape(process = this.foreground): boolean {
    return this.orientation.startsWith("landscape") && process !== this.springboard;
  }

  screenSize(process = this.foreground): Size {
    const { width, height } = this.options.profile;
    return this.isLandscape(process) ? { width: height, height: width } : { width, height };
  }

  statusBarHeight(process = this.foreground): number {
    return this.isLandscape(process) ? 0 : this.options.profile.statusBarHeight;
  }

  setLocked(isLocked: boolean): void {
    if (isLocked !== this.#isLocked) this.lockChanges++;
    this.#isLocked = isLocked;
  }

  goHome(): void {
    if (!this.#isLocked) this.#front = this.springboard;
  }

  processOf(bundleId: string): AppProcess | undefined {
    if (bundleId === springboardId) return this.springboard;
    const app = this.#installed(bundleId);
    return app && this.#processes.get(app);
  }

  /** Brings an app to the front. Arguments and environment count only if it was not running. */
  open(bundleId: string, launch: Partial<Launch> = {}): AppProcess {
    const app = this.#installed(bundleId);
    if (!app) {
      const message = `The application '${bundleId}' is not installed on the device under test`;
      throw new LaunchError("not installed", message);
    }
    if (this.#isLocked) {
      const message = `Unable to launch ${bundleId} because the device was not, or could not be, unlocked.`;
      throw new LaunchError("locked", message);
    }
    let process = this.processOf(bundleId);
    if (!process) {
      process = this.#spawn(app, launch);
      this.#processes.set(app, process);
      remember(this.launches, process.launch);
    }
    this.#front = process;
    return process;
  }

  /** Returns whether the app was running. */
  terminate(bundleId: string): boolean {
    const process = this.processOf(bundleId);
    if (!process) return false;
    this.#processes.delete(process.app);
    if (this.#front === process) this.#front = this.springboard;
    return true;
  }

  /** How much longer the app in front will be animating. */
  get animatingForMs(): number {
    const { app, startedAtMs } = this.foreground;
    return Math.max(0, startedAtMs + (app.animationMs ?? 0) - this.options.now());
  }

  #installed(bundleId: string): App | undefined {
    const present = this.options.apps.filter((app) => this.installs.get(app.bundleId));
    const apps = [...present, this.springboard.app, runnerApp];
    return apps.find((app) => app.bundleId === bundleId) ?? this.options.standIn;
  }

  #spawn(app: App, given: Partial<Launch> = {}): AppProcess {
    app.reset?.();
    const launch = {
      bundleId: app.bundleId,
      arguments: given.arguments ?? [],
      environment: given.environment ?? {},
    };
    return new AppProcess(app, ++this.#lastPid, launch, this.options.now());
  }
}
