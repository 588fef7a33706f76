import type { Sharp } from "sharp";

/** Several times the largest iPad's screen. */
export const maxPixels = 24_000_000;

/** sharp is loaded on first use, as it is large. It works off the main thread. */
export async function openImage(bytes: Buffer): Promise<Sharp> {
  const { default: sharp } = await import("sharp");
  // No picture is opened twice, and phones share the cores, so its cache and its threads only cost memory.
  sharp.cache(false);
  sharp.concurrency(1);
  return sharp(bytes, { limitInputPixels: maxPixels });
}
