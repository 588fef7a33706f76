import type { Size } from "./geometry.js";
import type { Phone } from "./phone.js";

/** What one phone can do and another cannot. */
export type Ability =
  | "open a link"
  | "simulate a location"
  | "stream video"
  | "report its battery"
  | "report its model and heat"
  | "report its screen's scale"
  | "report that it is locked"
  | "take settings";

/** What a phone cannot do, each with the reason. It can do all that is not listed. */
export type Inabilities = ReadonlyMap<Ability, string>;

export interface PhoneFacts {
  model: string;
  osVersion: string;
  /** In points, and pixels to the point. The scale is 0 if the phone does not say. */
  screen: Size & { scale: number };
  /** From 0 to 1. */
  batteryLevel: number | undefined;
  batteryState: "unknown" | "unplugged" | "charging" | "full";
  thermalState: "unknown" | "nominal" | "fair" | "serious" | "critical";
  locked: boolean;
}

export interface Caller {
  signal?: AbortSignal | undefined;
  /** Called just before each request. It may throw to prevent it. */
  beforeCommand?: () => void;
}

/** Looks at a phone from beside its holder. A look that goes unanswered says nothing of the phone. */
export interface Camera {
  /** JPEGs, until the stream fails or closes. None if the phone has no stream. */
  video(signal: AbortSignal): AsyncIterable<Buffer>;
  /** A whole PNG. */
  screenshot(signal: AbortSignal): Promise<Buffer>;
  /** Whether a screenshot would hold up the holder's commands. */
  sharesQueue(signal: AbortSignal): Promise<boolean>;
}

/** The way to one phone. It shares no socket and no queue with any other. */
export interface Driver {
  /** Resolves once a new request has passed through the queue in which commands wait. */
  probe(signal?: AbortSignal): Promise<void>;
  /** An id that tells one phone from another and is not the UDID. Asking disturbs nobody. */
  identify(signal?: AbortSignal): Promise<string | undefined>;
  inspect(signal?: AbortSignal): Promise<PhoneFacts>;
  /** As the last `inspect` found them. */
  readonly inabilities: Inabilities;
  /** True from a command that got no answer, and so may still run, until a later probe passes. */
  readonly hasUnansweredCommand: boolean;
  control(caller: Caller): Phone;
  readonly camera: Camera;
  /** Drops the connections. It sends nothing, so it cannot hang on a stuck phone. */
  close(): Promise<void>;
}
