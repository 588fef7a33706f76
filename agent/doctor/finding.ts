import { messageOf } from "../../core/error.js";

export interface Finding {
  /** The host, or a device's local name. */
  subject: string;
  check: string;
  verdict: "ok" | "warning" | "failed" | "skipped";
  /** What was seen and, unless all is well, what to do. */
  detail: string;
  /** How long WDA took. */
  latencyMs?: number;
}

export type Outcome = Pick<Finding, "verdict" | "detail">;

export const ok = (detail = ""): Outcome => ({ verdict: "ok", detail });
export const warning = (detail: string): Outcome => ({ verdict: "warning", detail });
export const failed = (detail: string): Outcome => ({ verdict: "failed", detail });
export const skipped = (detail: string): Outcome => ({ verdict: "skipped", detail });

/** Tapfleet's errors name their remedy, so one that is thrown is the finding. */
export function outcomeOf(check: () => Promise<Outcome>): Promise<Outcome> {
  return check().catch((error: unknown) => failed(messageOf(error)));
}
