import { once } from "node:events";
import { createRequire } from "node:module";
import { Worker } from "node:worker_threads";
import { TapfleetError } from "../../../core/error.js";
import type { Size } from "../../driver/index.js";
import { declaredSize } from "../../runner/screen/image.js";
import { type ScaleJob, shrink } from "./shrink.js";

/** Several times the largest iPad's. */
const maxPixels = 24_000_000;

/** To one pixel per point. Decoding takes a good part of a second, so it has a thread of its own. */
export async function scaleScreenshot(png: Buffer, { width, height }: Size): Promise<Uint8Array> {
  const size = declaredSize(png);
  if (!size || size.width * size.height > maxPixels) {
    throw new TapfleetError("unavailable", "WebDriverAgent's screenshot is not a PNG of a screen.");
  }
  // By the longer sides, so that a phone that has just turned gives no distorted picture.
  const scale = Math.max(size.width, size.height) / Math.max(width, height, 1);
  if (scale <= 1) return png;
  const workerData: ScaleJob = {
    png,
    width: Math.max(1, Math.round(size.width / scale)),
    height: Math.max(1, Math.round(size.height / scale)),
  };
  const pngjs = JSON.stringify(createRequire(import.meta.url).resolve("pngjs"));
  const source = `(${shrink.toString()})(require("node:worker_threads"), require(${pngjs}))`;
  const worker = new Worker(source, { eval: true, execArgv: [], workerData });
  const [scaled] = (await once(worker, "message")) as [Uint8Array];
  return scaled;
}
