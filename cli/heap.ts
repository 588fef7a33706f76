import { setFlagsFromString } from "node:v8";

/** On a large machine V8 lets garbage grow to several times the live heap before it collects. */
export function keepHeapSmall(): void {
  setFlagsFromString("--heap-growing-percent=60");
}

/** For a process that mostly waits. V8 would otherwise come to hold 48 MiB for new objects. */
export function keepNurserySmall(): void {
  setFlagsFromString("--semi-space-growth-factor=1");
}
