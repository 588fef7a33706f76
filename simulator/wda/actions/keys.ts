import type { Body } from "../body.js";
import { malformed, show } from "./items.js";

/** Text is typed as keys come up. A key must go down and come up with no pause between. */
export function parseKeys(items: Body[]): string {
  let text = "";
  const held: string[] = [];
  const checkNoneHeld = (): void => {
    if (held.length === 0) return;
    throw malformed(
      `Key Down action '${held[0]}' must have a closing Key Up successor in '${show(items)}'`,
    );
  };

  for (const item of items) {
    const { type, value } = item;
    if (type === "pause") {
      if (item.duration === undefined) {
        throw malformed(`Duration must be present for '${show(item)}' action item`);
      }
      checkNoneHeld();
    } else if (typeof value !== "string" || value === "") {
      throw malformed(
        `Key value must be present and should be a valid non-empty string for '${show(item)}'`,
      );
    } else if (type === "keyDown") {
      held.push(value);
    } else if (held.includes(value)) {
      held.splice(held.indexOf(value), 1);
      text += translateKey(value);
    } else {
      throw malformed(
        `Key Up action '${value}' is not balanced with a preceding Key Down one in '${show(item)}'`,
      );
    }
  }
  checkNoneHeld();
  return text;
}

const specialKeys = new Map([
  [0xe003, "\b"],
  [0xe004, "\t"],
  [0xe006, "\r"],
  [0xe007, "\n"],
  [0xe00c, "\u001B"],
  [0xe00d, " "],
  [0xe05d, " "],
  [0xe017, "\u007F"],
  ...Array.from(";=0123456789*+,-./", (key, index) => [0xe018 + index, key] as const),
]);

function translateKey(value: string): string {
  const code = value.charCodeAt(0);
  return specialKeys.get(code) ?? (code >= 0xe000 && code <= 0xe05d ? "" : value);
}
