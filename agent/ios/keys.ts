import { pause } from "../../core/wakeup.js";
import type { Commands } from "./wda/commands.js";

/** Maestro's pace. iOS often drops the keys that come sooner after the first, while autocorrection starts. */
export const defaultFirstKeyPauseMs = 520;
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
  // Both calls take the same time to reach their first key, so the pause counts from start to start.
  await pause(startedAt + pauseMs - performance.now(), commands.signal);
  await send(text.slice(first.length));
}
