import { EventEmitter, setMaxListeners } from "node:events";
import { setTimeout } from "node:timers/promises";
import { remember } from "../bounded.js";
import type { AppProcess } from "../device/app-process.js";
import type { Device } from "../device/device.js";
import { topProcess, treeOf } from "../device/display.js";
import { defaultButton, findAlert, pressAlertButton } from "../device/open-alert.js";
import type { Latency } from "../latency.js";
import { type Element, flatten } from "../screen/snapshot.js";
import { WdaError } from "./error.js";
import { Session, type TestedApp } from "./session.js";
import { type Settings, defaultSettings } from "./settings.js";

/** 16.7.2 is the last in which every route waits in the main queue. */
export type WdaVersion = "16.12.7" | "16.7.2";

export interface RunnerOptions {
  device: Device;
  version: WdaVersion;
  latency: () => Latency;
}

/** An element, as it is now, and the app that shows it. */
export interface Located {
  process: AppProcess;
  element: Element;
}

const alertPollMs = 2000;

/** One run of WebDriverAgent. Its session, settings and queue die with it. */
export class Runner extends EventEmitter<{ sessionEnded: [id: string]; exit: [] }> {
  readonly device: Device;
  readonly settings: Settings = defaultSettings();
  readonly endedSessionIds: string[] = [];
  session: Session | undefined;
  /** Stands between the keys sent and the keys that arrive, for faults to replace. */
  sendKeys = (text: string): void => topProcess(this.device).type(text);
  readonly #life = new AbortController();
  readonly #lockChangesAtStart: number;
  #queue: Promise<unknown> = Promise.resolve();
  #alertMonitor: NodeJS.Timeout | undefined;

  constructor(readonly options: RunnerOptions) {
    super();
    this.device = options.device;
    this.#lockChangesAtStart = this.device.lockChanges;
    this.setMaxListeners(0);
    setMaxListeners(0, this.#life.signal);
  }

  get isAlive(): boolean {
    return !this.#life.signal.aborted;
  }

  get isCurrentVersion(): boolean {
    return this.options.version === "16.12.7";
  }

  get sessionId(): string | null {
    return this.session?.id ?? null;
  }

  /** WDA only hears of changes, so it is wrong about a phone that was locked when it started. */
  get believesLocked(): boolean {
    return this.device.isLocked && this.device.lockChanges > this.#lockChangesAtStart;
  }

  exit(): void {
    if (!this.isAlive) return;
    this.#life.abort();
    this.session = undefined;
    clearInterval(this.#alertMonitor);
    this.emit("exit");
  }

  /** Runs work on the main queue: one at a time, in order of arrival. */
  enqueue<T>(work: () => T | Promise<T>): Promise<T> {
    const result = this.#queue.then(work);
    this.#queue = result.catch(() => undefined);
    return result;
  }

  /** Waits, and throws if WDA has died by the end, so that a dead runner does nothing more. */
  async wait(ms: number): Promise<void> {
    const { signal } = this.#life;
    if (ms > 0) await setTimeout(ms, undefined, { signal });
    signal.throwIfAborted();
  }

  /** Time that a phone would spend, which passes only if the latency model says so. */
  spend(ms: number): Promise<void> {
    return this.wait(this.options.latency().realTime ? ms : 0);
  }

  /** Waits for the app's animations to end, for at most the time that a setting allows. */
  settle(limit: "animationCoolOffTimeout" | "waitForIdleTimeout"): Promise<void> {
    const remainingMs = this.device.animatingForMs;
    // Timers may fire a little early, which would leave the last frame unplayed.
    return this.wait(Math.min(remainingMs > 0 ? remainingMs + 2 : 0, this.settings[limit] * 1000));
  }

  startSession(testedApp?: TestedApp): Session {
    this.endSession();
    this.session = new Session(testedApp);
    this.#alertMonitor = setInterval(() => this.#pollAlerts(), alertPollMs).unref();
    return this.session;
  }

  endSession(): void {
    const { session } = this;
    if (!session) return;
    this.session = undefined;
    clearInterval(this.#alertMonitor);
    remember(this.endedSessionIds, session.id);
    this.emit("sessionEnded", session.id);
    if (session.testedApp?.terminatesWithSession) this.device.terminate(session.testedApp.bundleId);
  }

  /** The app that commands address. Routes outside a session always get the one in front. */
  activeApp(session: Session | undefined): AppProcess {
    const { device, settings } = this;
    const { springboard, foreground } = device;
    if (session && settings.defaultActiveApplication === springboard.app.bundleId) {
      return topProcess(device);
    }
    const tested = session?.testedApp;
    if (!tested) return foreground;

    const process = device.processOf(tested.bundleId);
    if (!process && tested.isExpectedToRun) {
      throw new WdaError(
        "invalid element state",
        `The application under test with bundle id '${tested.bundleId}' is not running, possibly crashed`,
      );
    }
    return process === foreground && settings.respectSystemAlerts ? topProcess(device) : foreground;
  }

  /** The root of the active app's tree, within the limits that the settings put on snapshots. */
  application(session: Session | undefined): Located {
    const process = this.activeApp(session);
    const { snapshotMaxDepth: maxDepth, snapshotMaxChildren: maxChildren } = this.settings;
    return { process, element: treeOf(this.device, process, { maxDepth, maxChildren }) };
  }

  /** Looks again for an element that the session found earlier. */
  locate(session: Session, id: string): Located {
    const { process, identity, description } = session.cachedElement(id);
    const elements = flatten(treeOf(this.device, process));
    const element = elements.find((candidate) => candidate.identity === identity);
    const isRunning = this.device.processOf(process.app.bundleId) === process;
    if (element && isRunning && process.elementId(identity) === id) return { process, element };
    throw new WdaError(
      "stale element reference",
      `The previously found element "${description}" is not present in the current view anymore. Make sure the application UI has the expected state`,
    );
  }

  async type(text: string): Promise<void> {
    await this.spend((text.length * 1000) / (this.settings.maxTypingFrequency || 60));
    this.sendKeys(text);
  }

  #pollAlerts(): void {
    const action = this.settings.defaultAlertAction.toLowerCase();
    if (action !== "accept" && action !== "dismiss") return;
    void this.enqueue(() => {
      const alert = this.session && findAlert(this.device);
      const button = alert && defaultButton(alert, action);
      if (button) pressAlertButton(this.device, button);
    });
  }
}
