import { TapfleetError } from "../../core/error.js";
import type { Settings } from "../settings.js";
import type { Transaction } from "../storage/transaction.js";

/** What one server knows of one tenant's queue. */
interface Estimate {
  /** As last counted, and all that this server has admitted since. */
  depth: number;
  /** How much more it may admit before it counts again. */
  allowance: number;
  countedAt: number;
}

/** Each server has settings of its own, and so estimates of its own. */
const estimatesOf = new WeakMap<Settings, Map<string, Estimate>>();
const countsPerFullQueue = 20;

/**
 * Refuses tasks that would take a tenant's queue past its limit. A counter in the database would be
 * one row that every submit and claim waits for, and counting each time would cost more as the
 * queue grows. So a server counts once for every twentieth of the limit that it admits, which is
 * also how far it can overshoot, and at most once in a poll while the queue is full.
 */
export async function admitTasks(tx: Transaction, tenantId: string, count: number): Promise<void> {
  const { maxQueuedTasks: max, pollMs } = tx.settings;
  const estimates = estimatesOf.get(tx.settings) ?? new Map<string, Estimate>();
  estimatesOf.set(tx.settings, estimates);

  // Submits that share this transaction are not in the table yet.
  const uncommitted = await tx.remember(`admitted ${tenantId}`, async () => ({ count: 0 }));
  let estimate = estimates.get(tenantId);
  const isKnownFull =
    estimate && estimate.depth + count > max && performance.now() - estimate.countedAt < pollMs;
  if (!estimate || (count > estimate.allowance && !isKnownFull)) {
    await tx.lockName(`queue:${tenantId}`);
    const depth =
      uncommitted.count +
      (await countRows(tx, "tasks where state = 'queued' and tenant_id = ?", tenantId));
    const allowance = Math.min(max - depth, Math.ceil(max / countsPerFullQueue));
    estimate = { depth, allowance, countedAt: performance.now() };
    estimates.set(tenantId, estimate);
  }
  if (estimate.depth + count > max) {
    throw new TapfleetError(
      "resource_exhausted",
      `${count} more would take this tenant past ${max} queued tasks; wait, cancel some runs, or raise CLOUD_MAX_QUEUED_TASKS`,
    );
  }
  uncommitted.count += count;
  estimate.depth += count;
  estimate.allowance -= count;
}

export async function admitAcquire(tx: Transaction, callerId: string): Promise<void> {
  const max = tx.settings.maxWaitingAcquires;
  await tx.lockName(`acquires:${callerId}`);
  const waiting = "sessions where ended_at is null and state = 'waiting' and caller_id = ?";
  if ((await countRows(tx, waiting, callerId)) < max) return;
  throw new TapfleetError(
    "resource_exhausted",
    `you are already waiting for ${max} devices, which is the limit; try again once you have some`,
  );
}

async function countRows(tx: Transaction, rows: string, id: string): Promise<number> {
  const [row] = await tx.raw<{ count: number }>(`select count(*) as count from ${rows}`, [id]);
  return row?.count ?? 0;
}
