import type * as Threads from "node:worker_threads";
import type * as Pngjs from "pngjs";
import type { Size } from "../../driver/index.js";

export interface ScaleJob extends Size {
  png: Uint8Array;
}

/** Its source text is run in a thread, so it may use nothing from outside itself. */
export function shrink({ parentPort, workerData }: typeof Threads, { PNG }: typeof Pngjs): void {
  const { png, width, height } = workerData as ScaleJob;
  const whole = PNG.sync.read(Buffer.from(png));
  const scaled = new PNG({ width, height });

  // Each pixel is the mean of those that it stands for, which keeps small text readable.
  for (let y = 0; y < height; y++) {
    const top = Math.floor((y * whole.height) / height);
    const bottom = Math.floor(((y + 1) * whole.height) / height);
    for (let x = 0; x < width; x++) {
      const left = Math.floor((x * whole.width) / width);
      const right = Math.floor(((x + 1) * whole.width) / width);
      for (let channel = 0; channel < 4; channel++) {
        let sum = 0;
        for (let row = top; row < bottom; row++) {
          for (let column = left; column < right; column++) {
            sum += whole.data[(row * whole.width + column) * 4 + channel] ?? 0;
          }
        }
        scaled.data[(y * width + x) * 4 + channel] = Math.round(
          sum / ((bottom - top) * (right - left)),
        );
      }
    }
  }
  parentPort?.postMessage(PNG.sync.write(scaled, { colorType: 2 }));
}
