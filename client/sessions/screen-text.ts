import { plainText } from "../../core/plain-text.js";
import type { Screen, ScreenElement } from "../../gen/tapfleet/v1/session_pb.js";

const shortTypes = new Map([
  ["StaticText", "Text"],
  ["Other", "View"],
]);

/**
 * A screen in few words, an element to a line: `Button "Sign in" #submit @201,336`. The point is its
 * centre. What the phone says is quoted, so that it cannot pass for another line.
 */
export function screenLines(screen: Screen): string[] {
  const { appId, width, height, alert, elements } = screen;
  const keys = elements.filter(({ type, label }) => type === "Key" && label !== "");
  const lines = [`${word(appId)} ${width}x${height}`];
  if (alert)
    lines.push(`Alert ${quoted(alert.text)} buttons: ${alert.buttons.map(quoted).join(" ")}`);
  lines.push(...elements.filter((element) => !keys.includes(element)).map(lineOf));
  if (screen.keyboardShown || keys.length > 0)
    lines.push(["Keyboard", ...keys.map(({ label }) => word(label))].join(" "));
  if (screen.truncated) lines.push("(more elements were left out)");
  return lines;
}

function lineOf(element: ScreenElement): string {
  const { type, id, label, value, placeholder, x, y, width, height } = element;
  const states = (["disabled", "selected", "focused"] as const).filter((state) => element[state]);
  return [
    shortTypes.get(type) ?? word(type),
    label && quoted(label),
    id && id !== label && `#${word(id)}`,
    value && `value=${word(value)}`,
    placeholder && placeholder !== label && `placeholder=${word(placeholder)}`,
    ...states,
    `@${Math.floor(x + width / 2)},${Math.floor(y + height / 2)}`,
  ]
    .filter(Boolean)
    .join(" ");
}

function word(text: string): string {
  return /^[\p{L}\p{N}_.-]+$/u.test(text) ? text : quoted(text);
}

function quoted(text: string): string {
  return plainText(JSON.stringify(text));
}
