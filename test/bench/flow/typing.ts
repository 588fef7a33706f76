import { setTimeout as sleep } from "node:timers/promises";
import { timingModel } from "../../../dist/simulator/index.js";
import type { Step } from "./steps.js";

/** The first two characters must be half a second apart, and the second call's own start is most of that. */
const pauseMs = 500 - timingModel.typingMs;

export async function typeWith(
  send: (text: string) => Promise<unknown>,
  { text, sendsFirstApart }: Extract<Step, { kind: "type" }>,
) {
  if (!sendsFirstApart) return send(text);
  const [first, ...rest] = Array.from(text);
  await send(first);
  await sleep(pauseMs);
  return send(rest.join(""));
}
