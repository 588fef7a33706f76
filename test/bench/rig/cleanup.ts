import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const undoings: (() => unknown)[] = [];

/** Runs when the innermost `scoped` ends, newest first. */
export function defer(undo: () => unknown) {
  undoings.push(undo);
}

async function undoTo(depth: number) {
  while (undoings.length > depth) await undoings.pop()?.();
}

for (const signal of ["SIGINT", "SIGTERM"])
  process.once(signal, () => void undoTo(0).finally(() => process.exit(130)));

export async function scoped<T>(work: () => Promise<T>) {
  const depth = undoings.length;
  try {
    return await work();
  } finally {
    await undoTo(depth);
  }
}

export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), "tapfleet-bench-"));
  defer(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}
