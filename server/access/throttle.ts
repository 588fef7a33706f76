import { formatDuration } from "../../core/duration.js";
import { TapfleetError } from "../../core/error.js";
import { digestOf } from "../../core/secrets.js";
import type { Transaction } from "../storage/transaction.js";

export interface Throttle {
  /** What is being counted, as the error names it. */
  what: string;
  max: number;
  windowMs: number;
}

/** Counts one try under a key, and refuses it past the limit. Counts are shared by all servers. */
export async function countTry(tx: Transaction, throttle: Throttle, key: string): Promise<void> {
  const id = idOf(throttle, key);
  await tx.lockName(id);
  const window = (await tx
    .from("throttles")
    .where({ id })
    .where("ends_at", ">", tx.nowMs)
    .first()) ?? {
    id,
    count: 0,
    ends_at: tx.nowMs + throttle.windowMs,
  };
  if (window.count >= throttle.max) {
    const wait = formatDuration(window.ends_at - tx.nowMs);
    throw new TapfleetError(
      "resource_exhausted",
      `too many ${throttle.what}; try again in ${wait}`,
    );
  }
  await tx.save("throttles", [{ ...window, count: window.count + 1 }]);
}

export async function forgetTries(tx: Transaction, throttle: Throttle, key: string): Promise<void> {
  await tx.from("throttles").where("id", idOf(throttle, key)).delete();
}

export async function pruneThrottles(tx: Transaction): Promise<void> {
  await tx.from("throttles").where("ends_at", "<", tx.nowMs).delete();
}

/** A digest, since people type passwords where the user name goes. */
function idOf(throttle: Throttle, key: string): string {
  return digestOf(`${throttle.what}\n${key}`);
}
