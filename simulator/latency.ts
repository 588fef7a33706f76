/** The kinds of call that differ in cost. */
export type CallKind =
  | "status"
  | "simple"
  | "session"
  | "source"
  | "find"
  | "inspect"
  | "alert"
  | "screenshot"
  | "gesture"
  | "typing"
  | "launch";

export interface Latency {
  /** How long a call of each kind occupies WDA before it takes effect. */
  callMs: Partial<Record<CallKind, number>>;
  /** Whether gestures, typing and WDA's own fixed waits and time-outs take their real time. */
  realTime?: boolean;
}

/** `realistic` is a model, not a measurement: no phone was timed for it. */
export const latencyModels = {
  none: { callMs: {} },
  realistic: {
    callMs: {
      status: 5,
      simple: 10,
      session: 100,
      source: 400,
      find: 150,
      inspect: 75,
      alert: 100,
      screenshot: 200,
      gesture: 350,
      typing: 150,
      launch: 1200,
    },
    realTime: true,
  },
} satisfies Record<string, Latency>;

export type LatencyName = keyof typeof latencyModels;

export function resolveLatency(latency: LatencyName | Latency): Latency {
  return typeof latency === "string" ? latencyModels[latency] : latency;
}
