import { getHeapStatistics, setFlagsFromString } from "node:v8";

const growthPercent = 60;
/** V8 frees young buffers once there are 32 MiB of them, unless a full collection falls due first. */
const roomForBuffersBytes = 64 * 1024 * 1024;

/** On a large machine V8 lets garbage grow to several times the live heap before it collects. */
export function keepHeapSmall(percent = growthPercent): void {
  setFlagsFromString(`--heap-growing-percent=${percent}`);
}

/**
 * As `keepHeapSmall`, for a process that passes on screenshots and builds. Those count as garbage, and
 * a small heap would have a full collection for every 10 MiB of them.
 */
export function leaveRoomForBuffers(): void {
  const adjust = (): void => {
    const percent = (100 * roomForBuffersBytes) / getHeapStatistics().used_heap_size;
    keepHeapSmall(Math.max(growthPercent, Math.ceil(percent)));
  };
  adjust();
  setInterval(adjust, 1000).unref();
}

/** For a process that mostly waits. V8 would otherwise come to hold 48 MiB for new objects. */
export function keepNurserySmall(): void {
  setFlagsFromString("--semi-space-growth-factor=1");
}
