import type { Stroke } from "../../device/stroke.js";
import { type Body, isRecord, toList } from "../body.js";
import { durationOf, malformed, show } from "./items.js";
import { parseKeys } from "./keys.js";
import { type PointerContext, checkPointerType, parsePointer } from "./pointer.js";

export interface Gesture {
  strokes: Stroke[];
  text: string;
  durationMs: number;
}

/** Checks a whole `/actions` request before any of it plays, as WDA does. */
export function parseActions(sources: unknown, context: PointerContext): Gesture {
  const gesture: Gesture = { strokes: [], text: "", durationMs: 0 };
  const ids = new Set<string>();
  for (const source of records(sources)) {
    const { id, type } = source;
    if (typeof id !== "string" || id === "") {
      throw malformed(`The mandatory action id field is missing or empty for '${show(source)}'`);
    }
    if (ids.has(id)) throw malformed(`Action id '${id}' is not unique for '${show(source)}'`);
    if (source.actions === undefined) {
      throw malformed(
        `It is mandatory to have at least one item defined for each action. Action with id '${id}' contains none`,
      );
    }
    const items = withoutCancelled(records(source.actions));
    if (items.length === 0) continue;
    ids.add(id);

    if (type === "pointer") {
      checkPointerType(source, id);
      checkItemTypes(items, id, ["pause", "pointerUp", "pointerDown", "pointerMove"]);
      gesture.strokes.push(...parsePointer(items, context));
    } else if (type === "key") {
      checkItemTypes(items, id, ["pause", "keyUp", "keyDown"]);
      gesture.text += parseKeys(items);
    } else {
      throw malformed(
        `Only actions of '(pointer, key)' types are supported. '${show(type)}' is given instead for action with id '${id}'`,
      );
    }
    const durationMs = items.reduce((sum, item) => sum + durationOf(item), 0);
    gesture.durationMs = Math.max(gesture.durationMs, durationMs);
  }
  gesture.strokes.sort((a, b) => a[0].atMs - b[0].atMs);
  return gesture;
}

function checkItemTypes(items: Body[], id: string, supported: string[]): void {
  for (const item of items) {
    if (typeof item.type !== "string") {
      throw malformed(`The type property is mandatory to set for '${show(item)}' action item`);
    }
    if (!supported.includes(item.type)) {
      throw malformed(
        `'${id}' action item type '${item.type}' is not supported. Only the following action item types are supported: (${supported.join(", ")})`,
      );
    }
  }
}

/** `pointerCancel` removes the item before it. */
function withoutCancelled(items: Body[]): Body[] {
  const isCancel = (item: Body | undefined): boolean => item?.type === "pointerCancel";
  return items.filter((item, index) => !isCancel(item) && !isCancel(items[index + 1]));
}

function records(list: unknown): Body[] {
  return toList(list).map((item) => (isRecord(item) ? item : {}));
}
