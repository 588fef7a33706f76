import { alertWindow } from "../screen/alert.js";
import { page } from "../screen/controls.js";
import { drawScreen } from "../screen/drawing.js";
import type { Rect } from "../screen/geometry.js";
import { keyboardWindow } from "../screen/keyboard.js";
import { rasterize, rasterizeJpeg } from "../screen/rasterizer.js";
import { type Element, type SnapshotOptions, takeSnapshot } from "../screen/snapshot.js";
import type { View } from "../screen/view.js";
import type { AppProcess } from "./app-process.js";
import type { Device } from "./device.js";

const landscapeKeyboardHeight = 162;

/** One app's accessibility tree. It knows nothing of what another process draws over it. */
export function treeOf(device: Device, process: AppProcess, limits: SnapshotOptions = {}): Element {
  // A system alert over an app turns with that app.
  const size = device.screenSize();
  const windows = process === device.foreground ? ownWindows(device, process) : [];
  if (process.alert) {
    windows.push(alertWindow(process.alert, size, () => (process.alert = undefined)));
  }
  const application = page("", size, windows, { type: "Application", label: process.app.name });
  return takeSnapshot(application, { ...limits, focus: process.focus });
}

function ownWindows(device: Device, process: AppProcess): View[] {
  const size = device.screenSize();
  const windows = process.app.render({
    size,
    top: device.statusBarHeight(),
    uptimeMs: device.options.now() - process.startedAtMs,
    launch: process.launch,
    showAlert: (alert) => (process.alert = alert),
    showSystemAlert: (alert) => (device.springboard.alert = alert),
    hideKeyboard: () => (process.focus = undefined),
    openApp: (bundleId) => device.open(bundleId),
  });
  if (!process.focus) return [...windows];

  const keyboard = keyboardWindow({
    screen: size,
    height: device.isLandscape() ? landscapeKeyboardHeight : device.options.profile.keyboardHeight,
    plane: process.keyboardPlane,
    onPlane: (plane) => (process.keyboardPlane = plane),
    onText: (text) => process.type(text),
  });
  return [...windows, keyboard];
}

/** The process that receives touches and keys: SpringBoard while it shows an alert. */
export function topProcess(device: Device): AppProcess {
  return device.springboard.alert ? device.springboard : device.foreground;
}

/** What a person would see, back to front. */
export function displayedTrees(device: Device): Element[] {
  const processes = new Set([device.foreground, topProcess(device)]);
  return [...processes].map((process) => treeOf(device, process));
}

/** A base64 PNG of the screen, or of a part of it, in pixels. */
export function screenshot(device: Device, area?: Rect): Promise<string> {
  return rasterize(drawing(device, area), device.options.profile.scale);
}

/** A JPEG of the screen, at a percentage of its size in pixels. */
export function videoFrame(
  device: Device,
  { scalePercent, quality }: { scalePercent: number; quality: number },
): Promise<Buffer> {
  return rasterizeJpeg(
    drawing(device),
    (device.options.profile.scale * scalePercent) / 100,
    quality,
  );
}

function drawing(device: Device, area?: Rect): string {
  const whole = { x: 0, y: 0, ...device.screenSize() };
  return drawScreen(displayedTrees(device), area ?? whole, device.statusBarHeight());
}
