import type { Timing } from "./timing.js";

/** The kinds of call that differ in cost. */
export type CallKind =
  | "status"
  | "simple"
  | "session"
  | "source"
  | "find"
  | "inspect"
  | "window"
  | "activeApp"
  | "appState"
  | "alert"
  | "screenshot"
  | "gesture"
  | "button"
  | "typing"
  | "launch"
  | "terminate";

export interface Latency {
  /** Whether the model's time really passes. By default the phone's clock skips it. */
  realTime?: boolean;
  /** Numbers to use in place of the model's. */
  timing?: Partial<Timing>;
  /** A real pause before each call of a kind, on top of the model. */
  callMs?: Partial<Record<CallKind, number>>;
}

export const latencyModels = {
  none: {},
  realistic: { realTime: true },
} satisfies Record<string, Latency>;

export type LatencyName = keyof typeof latencyModels;
