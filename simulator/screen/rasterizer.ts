import { readFile } from "node:fs/promises";
import { createRequire } from "node:module";
import type { Resvg } from "@resvg/resvg-wasm";
import jpeg from "jpeg-js";
import { keepRecent } from "../bounded.js";

type Encode = (image: ReturnType<InstanceType<typeof Resvg>["render"]>) => Uint8Array;
type Render = (svg: string, scale: number, encode: Encode) => Buffer;

const cacheSize = 32;

/** Shared by every phone in the process, since a fleet mostly shows the same few screens. */
const recent = new Map<string, Buffer>();
let renderer: Promise<Render> | undefined;

/** The picture as a base64 PNG, at `scale` pixels to the point. */
export async function rasterize(svg: string, scale: number): Promise<string> {
  const png = await draw("png", svg, scale, (image) => image.asPng());
  return png.toString("base64");
}

/** The picture as a JPEG, with `quality` from 1 to 100. */
export function rasterizeJpeg(svg: string, scale: number, quality: number): Promise<Buffer> {
  return draw(
    `jpeg ${quality}`,
    svg,
    scale,
    ({ width, height, pixels }) => jpeg.encode({ width, height, data: pixels }, quality).data,
  );
}

async function draw(format: string, svg: string, scale: number, encode: Encode): Promise<Buffer> {
  const render = await (renderer ??= loadRenderer());
  const key = `${format} ${scale}${svg}`;
  const picture = recent.get(key) ?? render(svg, scale, encode);
  keepRecent(recent, cacheSize, key, picture);
  return picture;
}

async function loadRenderer(): Promise<Render> {
  const require = createRequire(import.meta.url);
  const [resvg, wasm, font] = await Promise.all([
    import("@resvg/resvg-wasm"),
    readFile(require.resolve("@resvg/resvg-wasm/index_bg.wasm")),
    readFile(require.resolve("dejavu-fonts-ttf/ttf/DejaVuSans.ttf")),
  ]);
  await resvg.initWasm(wasm);

  return (svg, scale, encode) => {
    const picture = new resvg.Resvg(svg, {
      fitTo: { mode: "zoom", value: scale },
      font: { fontBuffers: [font], defaultFontFamily: "DejaVu Sans" },
    });
    const image = picture.render();
    try {
      return Buffer.from(encode(image));
    } finally {
      // The garbage collector does not feel the weight of WebAssembly memory.
      image.free();
      picture.free();
    }
  };
}
