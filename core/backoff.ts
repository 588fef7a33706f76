export interface BackoffRange {
  minMs: number;
  maxMs: number;
}

/**
 * The wait after `failures` failures in a row. It is capped first and jittered after, from the
 * first retry on, so that a fleet which lost its server at one instant comes back spread out.
 */
export function backoffMs(range: BackoffRange, failures: number): number {
  return Math.random() * Math.min(range.maxMs, range.minMs * 2 ** (failures - 1));
}
