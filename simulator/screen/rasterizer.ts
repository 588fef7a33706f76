import { readFile } from "node:fs/promises";
import { createRequire } from "node:module";

type Render = (svg: string, scale: number) => Uint8Array;

const cacheSize = 32;

/** Shared by every phone in the process, since a fleet mostly shows the same few screens. */
const recent = new Map<string, string>();
let renderer: Promise<Render> | undefined;

/** The picture as a base64 PNG, at `scale` pixels to the point. */
export async function rasterize(svg: string, scale: number): Promise<string> {
  const render = await (renderer ??= loadRenderer());
  const key = `${scale}${svg}`;
  const png = recent.get(key) ?? Buffer.from(render(svg, scale)).toString("base64");
  recent.delete(key);
  recent.set(key, png);
  const [oldest] = recent.keys();
  if (recent.size > cacheSize && oldest) recent.delete(oldest);
  return png;
}

async function loadRenderer(): Promise<Render> {
  const require = createRequire(import.meta.url);
  const [{ Resvg, initWasm }, wasm, font] = await Promise.all([
    import("@resvg/resvg-wasm"),
    readFile(require.resolve("@resvg/resvg-wasm/index_bg.wasm")),
    readFile(require.resolve("dejavu-fonts-ttf/ttf/DejaVuSans.ttf")),
  ]);
  await initWasm(wasm);

  return (svg, scale) => {
    const picture = new Resvg(svg, {
      fitTo: { mode: "zoom", value: scale },
      font: { fontBuffers: [font], defaultFontFamily: "DejaVu Sans" },
    });
    const image = picture.render();
    try {
      return image.asPng();
    } finally {
      // The garbage collector does not feel the weight of WebAssembly memory.
      image.free();
      picture.free();
    }
  };
}
