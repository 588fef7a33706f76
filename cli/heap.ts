import { setFlagsFromString } from "node:v8";

/** On a large machine V8 lets garbage grow to several times the live heap before it collects. */
export function keepHeapSmall(): void {
  setFlagsFromString("--heap-growing-percent=50");
}
