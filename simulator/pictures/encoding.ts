import type { Sharp } from "sharp";
import { keepRecent } from "../bounded.js";
import { type Picture, paint } from "./painter.js";

const cacheSize = 32;

/** Shared by every phone in the process, since a fleet mostly shows the same few screens. */
const recent = new Map<string, Promise<Buffer>>();

export function toPng(picture: Picture): Promise<Buffer> {
  return encode(picture, "png", (image) => image.png({ compressionLevel: 1 }));
}

/** `quality` is from 1 to 100. */
export function toJpeg(picture: Picture, quality: number): Promise<Buffer> {
  const options = { quality: Math.round(quality), optimiseCoding: false };
  return encode(picture, `jpeg ${quality}`, (image) => image.jpeg(options));
}

function encode(picture: Picture, name: string, format: (image: Sharp) => Sharp): Promise<Buffer> {
  const key = name + JSON.stringify(picture);
  const encoded = recent.get(key) ?? render(picture, format);
  keepRecent(recent, cacheSize, key, encoded);
  return encoded;
}

/** sharp loads on first use, since most phones are never looked at. It encodes on other threads. */
async function render(picture: Picture, format: (image: Sharp) => Sharp): Promise<Buffer> {
  const { default: sharp } = await import("sharp");
  const { pixels, width, height } = await paint(picture);
  return format(sharp(pixels, { raw: { width, height, channels: 3 } })).toBuffer();
}
