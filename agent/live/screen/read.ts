import { isDeepStrictEqual } from "node:util";
import { create } from "@bufbuild/protobuf";
import { shorten } from "../../../core/flow/excerpt.js";
import {
  type Screen,
  ScreenAlertSchema,
  ScreenSchema,
  type ScreenWanted,
} from "../../../gen/tapfleet/v1/session_pb.js";
import type { Phone } from "../../driver/index.js";
import { defaultTimings } from "../../runner/options.js";
import { Pacer } from "../../runner/pacing.js";
import { Observer } from "../../runner/screen/observer.js";
import { compactScreen, maxTextCharacters } from "./compact.js";
import { scaleScreenshot } from "./scale.js";

export interface ReadOptions {
  signal: AbortSignal;
  /** Waits until two readings agree, for a few seconds at most. */
  settle?: boolean;
}

export async function readScreen(
  phone: Phone,
  wanted: ScreenWanted,
  options: ReadOptions,
): Promise<Screen> {
  const wantsElements = wanted.elements || !wanted.screenshot;
  const screen =
    wantsElements || options.settle ? await readElements(phone, options) : await readSize(phone);
  if (!wantsElements) {
    screen.elements = [];
    screen.truncated = false;
  }
  screen.appId = await phone.activeApp();
  const text = await phone.alertText();
  if (text !== undefined) {
    const buttons = await phone.alertButtons();
    screen.alert = create(ScreenAlertSchema, { text: shorten(text, maxTextCharacters), buttons });
  }
  if (wanted.screenshot)
    screen.screenshot = await scaleScreenshot(await phone.screenshot(), screen);
  return screen;
}

async function readSize(phone: Phone): Promise<Screen> {
  const { width, height } = await phone.windowSize();
  return create(ScreenSchema, { width: Math.round(width), height: Math.round(height) });
}

async function readElements(phone: Phone, { signal, settle }: ReadOptions): Promise<Screen> {
  const pacer = new Pacer(signal);
  const observer = new Observer(phone, pacer, defaultTimings.lookupMs);
  let screen = compactScreen(await observer.read());
  if (!settle) return screen;
  const deadline = performance.now() + defaultTimings.settleMs;
  await pacer.poll(
    () => deadline,
    async () => {
      const before = screen;
      screen = compactScreen(await observer.readLater());
      return isDeepStrictEqual(before, screen) || undefined;
    },
  );
  return screen;
}
