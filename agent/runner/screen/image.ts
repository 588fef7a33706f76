import { PNG } from "pngjs";
import type { Rect, Size } from "../../driver/index.js";
import type { Pacer } from "../pacing.js";
import { StepFailure } from "../step-failure.js";
import { areaOf, intersect } from "./geometry.js";

/** The signature, then the length and the name of the chunk that holds the size. */
const pngStart = Buffer.from("\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "latin1");
const signatureBytes = 8;
const interlaceOffset = 28;

/** Maestro's rule: colours match within a tenth of the distance from black to white. */
const maxSquaredDistance = 0.1 ** 2 * 3 * 255 ** 2;

/**
 * The size that a PNG declares, which bounds the memory that decoding it takes. One that is
 * interlaced, or has a second header, has no such bound and counts as no PNG.
 */
export function declaredSize(png: Buffer): Size | undefined {
  if (!png.subarray(0, pngStart.length).equals(pngStart)) return undefined;
  if (png[interlaceOffset] !== 0) return undefined;
  let headers = 0;
  for (let at = signatureBytes; at + 8 <= png.length; at += png.readUInt32BE(at) + 12) {
    if (png.toString("latin1", at + 4, at + 8) === "IHDR") headers++;
  }
  return headers === 1 ? { width: png.readUInt32BE(16), height: png.readUInt32BE(20) } : undefined;
}

/** `rect` and `screen` are in points. */
export function crop(whole: PNG, rect: Rect, screen: Size): PNG {
  const toPixels = (points: number): number => Math.round((points * whole.width) / screen.width);
  const part = intersect(
    {
      x: toPixels(rect.x),
      y: toPixels(rect.y),
      width: toPixels(rect.width),
      height: toPixels(rect.height),
    },
    { x: 0, y: 0, width: whole.width, height: whole.height },
  );
  if (areaOf(part) === 0) throw new StepFailure("The element to crop to is off screen.");
  const cropped = new PNG({ width: part.width, height: part.height });
  PNG.bitblt(whole, cropped, part.x, part.y, part.width, part.height, 0, 0);
  return cropped;
}

/** The percentage of pixels that match, in two images of one size. */
export async function measureLikeness(one: PNG, other: PNG, pacer: Pacer): Promise<number> {
  const gap = (at: number): number => ((one.data[at] ?? 0) - (other.data[at] ?? 0)) ** 2;
  const rowBytes = one.width * 4;
  let matching = 0;
  for (let row = 0; row < one.height; row++) {
    if (pacer.isDue) await pacer.breathe();
    for (let at = row * rowBytes; at < (row + 1) * rowBytes; at += 4) {
      if (gap(at) + gap(at + 1) + gap(at + 2) <= maxSquaredDistance) matching++;
    }
  }
  return (matching * 100) / (one.width * one.height);
}
