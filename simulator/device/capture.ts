import { drawApp, drawStatusBar } from "../pictures/drawing.js";
import { toJpeg, toPng } from "../pictures/encoding.js";
import { type Shape, box } from "../pictures/shapes.js";
import { type Rect, moved } from "../screen/geometry.js";
import type { AppProcess } from "./app-process.js";
import type { Device } from "./device.js";
import { displayedProcesses, snapshotOf } from "./display.js";

/** A base64 PNG of the screen as it is now, or of a part of it, in pixels. */
export async function screenshot(device: Device, area = wholeScreen(device)): Promise<string> {
  const png = await toPng({
    shapes: drawScreen(device),
    area,
    scale: device.options.profile.scale,
  });
  return png.toString("base64");
}

/** A JPEG of the screen as it is now, at a percentage of its size in pixels. */
export function videoFrame(
  device: Device,
  { scalePercent, quality }: { scalePercent: number; quality: number },
): Promise<Buffer> {
  const scale = (device.options.profile.scale * scalePercent) / 100;
  return toJpeg({ shapes: drawScreen(device), area: wholeScreen(device), scale }, quality);
}

function drawScreen(device: Device): Shape[] {
  const nowMs = device.clock.now();
  const screen = wholeScreen(device);
  const draw = (process: AppProcess, behind: Shape[] = [box(screen, "#ffffff")]): Shape[] =>
    drawApp(snapshotOf(device, process), nowMs, behind);

  let shapes = draw(device.foreground);
  const { appSwitch } = device;
  if (appSwitch) {
    // The system moves the picture of an app that is opening. Its frames stay as they are.
    const shift = { x: 0, y: (1 - appSwitch.slide.share) * screen.height };
    const rising = shapes.map((shape) => ({
      ...shape,
      frame: moved(shape.frame, shift),
      clip: moved(shape.clip ?? screen, shift),
    }));
    shapes = [...draw(appSwitch.from), ...rising];
  }
  shapes.push(...drawStatusBar(device.statusBarHeight()));
  const [, system] = displayedProcesses(device);
  return system ? draw(system, shapes) : shapes;
}

function wholeScreen(device: Device): Rect {
  return { x: 0, y: 0, ...device.screenSize() };
}
