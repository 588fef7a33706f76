import type { Alert } from "../screen/alert.js";
import type { Size } from "../screen/geometry.js";
import type { View } from "../screen/view.js";

export interface Launch {
  bundleId: string;
  arguments: string[];
  environment: Record<string, string>;
}

/** What the system offers an app while it draws. */
export interface Stage {
  size: Size;
  /** The first point below the status bar. */
  top: number;
  /** Time since the app was launched. */
  uptimeMs: number;
  launch: Launch;
  showAlert: (alert: Alert) => void;
  showSystemAlert: (alert: Alert) => void;
  hideKeyboard: () => void;
  openApp: (bundleId: string) => void;
}

/** An installed app. It keeps its last state after it ends, so that a test can still read it. */
export interface App {
  readonly bundleId: string;
  readonly name: string;
  /** The URL schemes that it opens. */
  readonly schemes?: string[];
  /** How long it animates after launch. */
  readonly animationMs?: number;
  /** Called at each cold launch. */
  reset?(): void;
  /** Called when it is uninstalled. */
  eraseData?(): void;
  openUrl?(url: string): void;
  /** The app's windows, back to front. */
  render(stage: Stage): View[];
}
