/** The numbers of the simulator's model that a phone can be timed for, in the order of fitting. */
export const timingNames = [
  "snapshotMs",
  "snapshotPerNodeMs",
  "sourcePerNodeMs",
  "costlyAttributeMs",
  "findResultMs",
  "attributeMs",
  "alertMs",
  "actionsMs",
  "clickMs",
  "typingMs",
  "screenshotMs",
  "windowSizeMs",
  "appStateMs",
  "launchMs",
  "terminateMs",
  "videoDelayMs",
  "transitionMs",
  "keyboardMs",
  "statusMs",
  "simpleMs",
  "sessionMs",
] as const;

export type TimingName = (typeof timingNames)[number];
export type TimingModel = Record<TimingName, number>;

/** A kind of call, and what the model makes its time of. */
export interface Call {
  call: string;
  /** Where its time depends on the screen. */
  screen?: string;
  nodes?: number;
  /** How many times it pays each of the model's numbers. */
  pays: Partial<TimingModel>;
  /** The number that its time is fitted to. */
  fits?: TimingName;
  /** The length of its gesture or its typing, which no phone can shorten. */
  fixedMs?: number;
}

export interface Measurement extends Call {
  measuredMs: number;
  detail?: string;
}

/** One line of the table of timings. A call that could not be timed has the reason as its detail. */
export interface Timing extends Pick<Call, "call" | "screen" | "nodes"> {
  measuredMs?: number;
  modelMs?: number;
  detail: string;
  shareable?: string;
}

export function predict({ pays, fixedMs = 0 }: Call, model: TimingModel): number {
  return timingNames.reduce((total, name) => total + (pays[name] ?? 0) * model[name], fixedMs);
}

export function timingOf(measurement: Measurement, model: TimingModel): Timing {
  const { call, screen, nodes, measuredMs, detail = "" } = measurement;
  const modelMs = Math.round(predict(measurement, model));
  return { call, screen, nodes, measuredMs: Math.round(measuredMs), modelMs, detail };
}

export function median(values: number[]): number {
  return values.toSorted((one, other) => one - other)[Math.floor(values.length / 2)] ?? NaN;
}

export async function durationOf(call: () => Promise<unknown>): Promise<number> {
  const startedAt = performance.now();
  await call();
  return performance.now() - startedAt;
}
