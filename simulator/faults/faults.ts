import type { CallKind } from "../latency.js";
import { type ReceivedRequest, type RequestMatcher, matches } from "../request-log.js";
import type { Alert } from "../screen/alert.js";
import { type Interceptor, type Turn, unhandledEndpoint } from "../wda/dispatcher.js";
import { WdaError, type WdaErrorCode, wrappedError } from "../wda/error.js";
import type { WdaServer } from "../wda/http-server.js";
import { resetSessionSettings } from "../wda/settings.js";
import { type Interceptors, createSignal } from "./interceptors.js";

/** Ends a lasting fault. */
export type Recover = () => void;

export interface Hold {
  /** Resolves once the request is being held. */
  reached: Promise<ReceivedRequest>;
  release: () => void;
}

/** The kinds of call that need an answer from the app's accessibility server. */
const kindsThatReadTheApp = new Set<CallKind>(["source", "find", "inspect", "alert"]);

const screenshotTimeoutMs = 20_000;

/**
 * Ways to make a phone misbehave. Those aimed at one request strike when its turn in the queue
 * comes, and resolve with it once they have struck.
 */
export class Faults {
  constructor(
    private readonly server: WdaServer,
    private readonly interceptors: Interceptors,
  ) {}

  /** Stops the next match, and so the queue behind it, before it acts or before it replies. */
  hold(matcher: RequestMatcher, { applied = false }: { applied?: boolean } = {}): Hold {
    const reached = createSignal<ReceivedRequest>();
    const released = createSignal();
    void this.#strike(matcher, async ({ request }, proceed) => {
      const outcome = applied ? await proceed() : undefined;
      reached.fire(request);
      await released.fired;
      return outcome ?? proceed();
    });
    return { reached: reached.fired, release: released.fire };
  }

  /** Carries out the next match, then closes its connection without a reply. */
  dropReply(matcher: RequestMatcher): Promise<ReceivedRequest> {
    return this.#strike(matcher, async (_turn, proceed) => {
      await proceed();
      return "hang up";
    });
  }

  /** Closes the connection of the next match without carrying it out. */
  dropRequest(matcher: RequestMatcher): Promise<ReceivedRequest> {
    return this.#strike(matcher, async () => "hang up");
  }

  /** Answers the next match with an error, without carrying it out. */
  fail(matcher: RequestMatcher, code: WdaErrorCode, message: string): Promise<ReceivedRequest> {
    return this.#strike(matcher, () => Promise.reject(new WdaError(code, message)));
  }

  /** Makes every match occupy the queue for longer: `delay("GET /source", 60_000)`. */
  delay(matcher: RequestMatcher, ms: number): Recover {
    return this.interceptors.always(matching(matcher), async ({ runner }, proceed) => {
      await runner.wait(ms);
      return proceed();
    });
  }

  /** Answers every match as a WDA that lacks the route would. */
  removeRoute(matcher: RequestMatcher): Recover {
    return this.interceptors.always(matching(matcher), ({ request }) =>
      Promise.reject(unhandledEndpoint(request)),
    );
  }

  /** Blocks the main queue until recovery or a restart. `/status` stays green from WDA 16.7.3. */
  wedge(): Recover {
    const released = createSignal();
    void this.server.runner.enqueue(() => released.fired);
    return released.fire;
  }

  /** WDA dies behind a live forwarder, which accepts connections and closes them unanswered. */
  kill(): void {
    this.server.runner.exit();
  }

  /** WDA starts anew, with no session and an empty queue. Apps keep running. */
  restart(): void {
    this.server.restartRunner();
  }

  /** WDA dies during the next match, and is back at once unless it `staysDown`. */
  crashDuring(
    matcher: RequestMatcher,
    { applied, staysDown = false }: { applied: boolean; staysDown?: boolean },
  ): Promise<ReceivedRequest> {
    return this.#strike(matcher, async (_turn, proceed) => {
      if (applied) await proceed();
      if (staysDown) this.kill();
      else this.restart();
      return "hang up";
    });
  }

  /** The forwarder dies, so connections are refused. WDA and its session live on. */
  async refuseConnections(): Promise<() => Promise<void>> {
    await this.server.stopListening();
    return () => this.server.listen();
  }

  /** Another client creates a session. Returns its id. */
  stealSession(): string {
    const { runner } = this.server;
    resetSessionSettings(runner.settings);
    return runner.startSession().id;
  }

  /** Each request takes `stepMs` longer than the one before, until WDA restarts. */
  degrade(stepMs: number): Recover {
    const { runner } = this.server;
    let extraMs = 0;
    return this.interceptors.always(
      (turn) => turn.runner === runner,
      async (_turn, proceed) => {
        await runner.wait((extraMs += stepMs));
        return proceed();
      },
    );
  }

  /** The app stops answering. A call that reads it wedges WDA, short of `accessibilityDeadline`. */
  freezeApp(): Recover {
    return this.#stall(
      ({ kind }) => kindsThatReadTheApp.has(kind),
      async ({ runner }) => {
        const { accessibilityDeadline } = runner.settings;
        if (accessibilityDeadline <= 0) return;
        await runner.spend(accessibilityDeadline * 1000);
        throw new WdaError(
          "stale element reference",
          "The application under test is likely in an unresponsive state",
        );
      },
    );
  }

  /** A video feed: snapshots deeper than `safeDepth` hang, and screenshots time out. */
  stallSnapshots(safeDepth = 15): Recover {
    return this.#stall(
      ({ kind, runner }) =>
        kind === "screenshot" ||
        ((kind === "source" || kind === "find") && runner.settings.snapshotMaxDepth > safeDepth),
      async ({ kind, runner }) => {
        if (kind !== "screenshot") return;
        await runner.spend(screenshotTimeoutMs);
        const message = `Cannot take a screenshot within ${screenshotTimeoutMs} ms timeout`;
        throw wrappedError("unable to capture screen", message);
      },
    );
  }

  /** XCTest loses its hold on the app, so that page sources and finds fail. */
  staleApp(): Recover {
    return this.interceptors.always(
      ({ kind }) => kind === "source" || kind === "find",
      async ({ runner }) => {
        throw new WdaError(
          "stale element reference",
          `The previously found element "Application '${runner.device.foreground.app.bundleId}'" is not present in the current view anymore. Make sure the application UI has the expected state. Original error: Error getting main window kAXErrorServerNotFound`,
        );
      },
    );
  }

  /** The app rebuilds its views: every element id goes stale, though the screen is the same. */
  staleElements(): void {
    this.server.runner.device.foreground.rebuildViews();
  }

  /** The app in front exits. */
  crashApp(): void {
    const { device } = this.server.runner;
    device.terminate(device.foreground.app.bundleId);
  }

  /** The phone locks itself. Recovery is a person unlocking it. */
  lock({ passcode = false }: { passcode?: boolean } = {}): Recover {
    const { device } = this.server.runner;
    device.hasPasscode = passcode;
    device.setLocked(true);
    return () => device.setLocked(false);
  }

  /** SpringBoard shows an alert, which takes every touch and is not in the app's tree. */
  showSystemAlert(alert: Partial<Alert> = {}): void {
    this.server.runner.device.springboard.alert = {
      title: "Software Update",
      buttons: ["Later", "Install Now"],
      ...alert,
    };
  }

  /** The next typing succeeds, but without the character at `index`. */
  dropCharacter(index = 1): void {
    this.#spoilTyping((text, send) => send(Array.from(text).toSpliced(index, 1).join("")));
  }

  /** The next typing fails after `count` characters. */
  interruptTyping(count: number): void {
    this.#spoilTyping((text, send) => {
      send(Array.from(text).slice(0, count).join(""));
      throw wrappedError("invalid element state", "Timed out waiting for key event to complete");
    });
  }

  /** `state` is 1 unplugged, 2 charging or 3 full. */
  setBattery(level: number, state = 1): void {
    this.server.runner.device.battery = { level, state };
  }

  /** From 0, nominal, to 3, critical. */
  setThermalState(state: number): void {
    this.server.runner.device.thermalState = state;
  }

  #strike(matcher: RequestMatcher, intercept: Interceptor): Promise<ReceivedRequest> {
    const struck = createSignal<ReceivedRequest>();
    this.interceptors.once(matching(matcher), (turn, proceed) =>
      intercept(turn, proceed).finally(() => struck.fire(turn.request)),
    );
    return struck.fired;
  }

  /** Hangs every match until recovery, unless `giveUp` throws first. */
  #stall(applies: (turn: Turn) => boolean, giveUp: (turn: Turn) => Promise<void>): Recover {
    const recovered = createSignal();
    const remove = this.interceptors.always(applies, async (turn, proceed) => {
      await giveUp(turn);
      await recovered.fired;
      return proceed();
    });
    return () => {
      remove();
      recovered.fire();
    };
  }

  #spoilTyping(spoil: (text: string, send: (text: string) => void) => void): void {
    const { runner } = this.server;
    const send = runner.sendKeys;
    runner.sendKeys = (text) => {
      runner.sendKeys = send;
      spoil(text, send);
    };
  }
}

function matching(matcher: RequestMatcher): (turn: Turn) => boolean {
  return ({ request }) => matches(matcher, request);
}
