import { pause } from "../../core/wakeup.js";
import type { Commands } from "./wda/commands.js";

/** Maestro's pace. iOS often drops the keys that come sooner after the first, while autocorrection starts. */
export const defaultFirstKeyPauseMs = 520;
/** What the two calls leave of that pause, which is still needed if the first was held up on its way. */
const minGapMs = 60;
const keysPerSecond = 30;

const segmenter = new Intl.Segmenter();

/** Types the first character by itself, and the rest after a pause. */
export async function typeKeys(text: string, commands: Commands, pauseMs: number): Promise<void> {
  const send = (keys: string): Promise<void> =>
    commands.act(
      "keys",
      { value: [keys], frequency: keysPerSecond },
      Math.ceil((keys.length * 1000) / keysPerSecond),
    );
  const first = segmenter.segment(text).containing(0)?.segment ?? "";
  const startedAt = performance.now();
  await send(first);
  if (first === text) return;
  // Most of the pause passes inside the two calls, so it counts from the start of the first.
  await pause(Math.max(startedAt + pauseMs - performance.now(), minGapMs), commands.signal);
  await send(text.slice(first.length));
}
