import type { Orientation } from "../../core/flow/values.js";
import type { Point, Rect, Size } from "./geometry.js";
import type { ScreenNode } from "./node.js";
import type { Element, Screen } from "./screen.js";

/** What one finger does. */
export type Gesture =
  | { kind: "tap"; point: Point; holdMs?: number }
  | { kind: "double tap"; point: Point; gapMs: number }
  /** The finger lifts at speed, so a list coasts on. */
  | { kind: "swipe"; from: Point; to: Point; durationMs: number }
  /** The finger comes to rest before it lifts, so a list stops where it is left. */
  | { kind: "drag"; from: Point; to: Point; durationMs: number };

export interface ObserveOptions {
  /** How long to wait for the screen to come to rest. With 0, it is read once as it is. */
  settleMs: number;
  /** How long to wait for an app that is between states and has no tree to give. */
  patienceMs: number;
  /** The screen must be shown as it was at this time or later, on the clock of `performance.now`. */
  since?: number;
  /** The last observation was of no use, so the caller is waiting for the screen to change. */
  awaitsChange?: boolean;
}

export interface Observation {
  screen: Screen;
  /** Whose tree it is, if that is the app that was launched last. */
  appId: string | undefined;
  /** The tree is another process's, which lies over the app. It says nothing of what the app shows. */
  hidesApp: boolean;
  /** That process is the system, whose tree also lists things that lie unseen behind the app. */
  isSystems: boolean;
  /** False if much of the screen was still moving when the time ran out. */
  isSettled: boolean;
  /** Whether a node has been seen to stay where it is. */
  isStill(node: ScreenNode): boolean;
}

export interface Alert {
  /** The title and the message, a line each. */
  text: string;
  buttons: string[];
}

export type AppState = "stopped" | "background" | "foreground";

/** Looks at the screen, and changes nothing. */
export interface Observing {
  /** The screen at rest. Calls in a row share one reading for as long as it is known to hold. */
  observe(options: ObserveOptions): Promise<Observation>;
  /** The screen of the app that the last observation hides, if the phone can give it. */
  screenBehind(): Promise<Screen | undefined>;
  /** The last observation, whatever has happened since. */
  readonly lastObservation: Observation | undefined;
  /** Whether the screen has been seen to change since the last observation. It costs no call. */
  hasScreenChanged(): Promise<boolean>;
  /**
   * Whether this area of the last observation had moved by the time that the gesture after it was
   * sent. Video runs behind the screen, so this is known only afterwards, and not without video.
   */
  movedBeforeGesture(area: Rect): Promise<boolean>;
  /** Waits for the screen to come to rest without reading its tree, up to `limitMs` after the last action. */
  settle(limitMs: number): Promise<void>;
  /**
   * Those of the last observation's elements that the platform flags as shown. The flag is costly,
   * and often false for what is in plain view, so it may only choose between elements.
   */
  flaggedAsShown(elements: Element[]): Promise<Set<Element>>;
  /** An alert that belongs to the system. It takes every touch, and is not in the app's tree. */
  systemAlert(): Promise<Alert | undefined>;
  /** The alert on top, whether it is the system's or the app's. */
  anyAlert(): Promise<Alert | undefined>;
  /** Whether a notification would take a touch at this point. */
  isUnderBanner(point: Point): Promise<boolean>;
  /** A whole PNG, in pixels. */
  screenshot(): Promise<Buffer>;
  windowSize(): Promise<Size>;
  isLocked(): Promise<boolean>;
  isDark(): Promise<boolean>;
  hasKeyboardFocus(): Promise<boolean>;
  /** It is unknown when the keyboard is up with no field to ask, as on a passcode sheet. */
  focusedField(): Promise<"plain" | "secure" | "unknown">;
}

/** Changes the phone. None of these is ever sent twice. */
export interface Acting {
  perform(gesture: Gesture): Promise<void>;
  /** Types into the one field that has focus, at a pace that loses nothing. "\n" is Return and "\b" is Delete. */
  type(text: string): Promise<void>;
  answerAlert(button: string): Promise<void>;
  /** Closes the system's alerts with buttons that agree to nothing. Gives the one that has no such button. */
  dismissSystemAlerts(): Promise<Alert | undefined>;
  pressButton(name: "home" | "volumeUp" | "volumeDown"): Promise<void>;
  lock(): Promise<void>;
  /** Unlocks a phone that is locked, unless it has a passcode. */
  wake(): Promise<void>;
  setOrientation(orientation: Orientation): Promise<void>;
  setLocation(latitude: number, longitude: number): Promise<void>;
  setDark(dark: boolean): Promise<void>;
  /** Undoes what the last holder left, and stops these apps. */
  reset(appIds: string[]): Promise<void>;
}

export interface Apps {
  /** A running app is only brought to the front, without the arguments. */
  launchApp(appId: string, launchArguments: string[]): Promise<void>;
  terminateApp(appId: string): Promise<void>;
  openUrl(url: string): Promise<void>;
  appState(appId: string): Promise<AppState>;
  /** The app in front. Empty while there is none to ask. */
  activeApp(): Promise<string>;
  /** The id that the home screen goes by when no app is in front. */
  readonly homeAppId: string;
}

/** A holder's own WebDriver request, whose route has been checked and whose bytes are not looked at. */
export interface ForwardedRequest {
  method: string;
  path: string;
  body?: Uint8Array;
}

export interface ForwardedReply {
  status: number;
  contentType: string;
  body: Buffer;
}

/** The commands of one holder of a phone, to be given one at a time. */
export interface Phone extends Observing, Acting, Apps {
  /** How many commands that change the phone have run, or may have. */
  readonly changes: number;
  /** Whether one of those got no answer. */
  readonly hasUnknownOutcome: boolean;
  forward(request: ForwardedRequest): Promise<ForwardedReply>;
}
