import { type Point, type Rect, overlap, rect } from "../screen/geometry.js";
import type { Lettering } from "./lettering.js";

const channels = 3;

/** RGB pixels to paint on. Every measure here is in whole pixels. */
export class Canvas {
  readonly pixels: Buffer;

  /** It starts with whatever was in memory, so the first box must cover it all. */
  constructor(
    readonly width: number,
    readonly height: number,
  ) {
    this.pixels = Buffer.allocUnsafe(width * height * channels);
  }

  fillBox(frame: Rect, radius: number, color: string, clip: Rect): void {
    const area = overlap(frame, clip);
    if (!area) return;
    const row = Buffer.allocUnsafe(area.width * channels).fill(color.slice(1), "hex");
    const corner = Math.min(radius, frame.width / 2, frame.height / 2);
    for (let y = area.y; y < area.y + area.height; y++) {
      const fromEdge = Math.min(y - frame.y, frame.y + frame.height - 1 - y) + 0.5;
      const rise = Math.max(0, corner - fromEdge);
      const indent = Math.round(corner - Math.sqrt(corner ** 2 - rise ** 2));
      const left = Math.max(area.x, frame.x + indent);
      const right = Math.min(area.x + area.width, frame.x + frame.width - indent);
      if (right <= left) continue;
      const span = right - left === area.width ? row : row.subarray(0, (right - left) * channels);
      this.pixels.set(span, (y * this.width + left) * channels);
    }
  }

  drawLettering({ width, height, ink }: Lettering, at: Point, color: string, clip: Rect): void {
    const area = overlap(rect(at.x, at.y, width, height), clip);
    if (!area) return;
    const rgb = Buffer.from(color.slice(1), "hex");
    for (let y = area.y; y < area.y + area.height; y++) {
      for (let x = area.x; x < area.x + area.width; x++) {
        const alpha = ink[(y - at.y) * width + x - at.x];
        if (!alpha) continue;
        const start = (y * this.width + x) * channels;
        for (let channel = 0; channel < channels; channel++) {
          this.pixels[start + channel] = mix(this.pixels[start + channel], rgb[channel], alpha);
        }
      }
    }
  }
}

function mix(under = 0, over = 0, alpha = 0): number {
  return ((under * (255 - alpha) + over * alpha + 127) / 255) | 0;
}
