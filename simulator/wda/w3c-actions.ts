import type { Stroke } from "../device/touch.js";
import { type Point, type Rect, centerOf, translate } from "../screen/geometry.js";
import { type Body, isRecord, toList, toNumber } from "./body.js";
import { WdaError, wrappedError } from "./error.js";

export const w3cElementKey = "element-6066-11e4-a52e-4f735466cecf";

export interface Gesture {
  strokes: Stroke[];
  text: string;
  durationMs: number;
}

export interface ActionsContext {
  frameOf: (elementId: string) => Rect;
  /** Legal from WDA 16.12.2. */
  allowsLeadingPause: boolean;
}

/** Checks a whole `/actions` request before any of it plays, as WDA does. */
export function parseActions(sources: unknown, context: ActionsContext): Gesture {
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
  gesture.strokes.sort((a, b) => a.downMs - b.downMs);
  return gesture;
}

function parsePointer(items: Body[], context: ActionsContext): Stroke[] {
  const strokes: Stroke[] = [];
  const firstIndex = items.findIndex((item) => item.type !== "pause");
  let position: Point | undefined;
  let finger: { from: Point; downMs: number } | undefined;
  let timeMs = 0;

  for (const [index, item] of items.entries()) {
    const startMs = timeMs;
    timeMs += durationOf(item);
    if (item.type === "pointerMove") position = targetOf(item, position, context);
    if (!position) {
      if (item.type === "pause" && context.allowsLeadingPause) continue;
      throw malformed(`The '${show(item)}' action item must be preceded by pointerMove item`);
    }
    if (index === firstIndex) {
      // The first move already puts the finger down, so there is no hovering.
      finger = { from: position, downMs: timeMs };
    } else if (item.type === "pointerDown" && index !== firstIndex + 1) {
      finger = { from: position, downMs: startMs };
    } else if (item.type === "pointerUp" && finger) {
      strokes.push({ ...finger, to: position, upMs: startMs });
      finger = undefined;
    }
  }
  return strokes;
}

function targetOf(item: Body, previous: Point | undefined, context: ActionsContext): Point {
  const { x, y, origin = "viewport" } = item;
  if ((x === undefined) !== (y === undefined) || (origin === "viewport" && x === undefined)) {
    throw malformed(`Both 'x' and 'y' options should be set for '${show(item)}' action item`);
  }
  const offset = { x: toNumber(x), y: toNumber(y) };
  if (origin === "viewport") return offset;
  if (origin === "pointer") {
    if (previous) return translate(previous, offset);
    throw malformed(
      `There is no previous item for '${show(item)}' action item, however origin is set to 'pointer'`,
    );
  }

  const elementId = isRecord(origin) ? (origin[w3cElementKey] ?? origin.ELEMENT) : origin;
  if (typeof elementId !== "string") {
    throw malformed(
      `Unsupported origin type '${show(origin)}' is set for '${show(item)}' action item. Supported origin types: (pointer, viewport) or an element instance`,
    );
  }
  const frame = context.frameOf(elementId);
  if (frame.width > 0 && frame.height > 0) return translate(centerOf(frame), offset);
  throw new WdaError(
    "element not visible",
    `The element '${elementId}' is not visible on the screen and thus is not interactable`,
  );
}

/** Text is typed as keys come up. A key must go down and come up with no pause between. */
function parseKeys(items: Body[]): string {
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

function checkPointerType({ parameters }: Body, id: string): void {
  const pointerType = (isRecord(parameters) ? parameters.pointerType : undefined) ?? "mouse";
  if (pointerType === "touch") return;
  throw malformed(
    `Only pointer type 'touch' is supported. '${show(pointerType)}' is given instead for action with id '${id}'`,
  );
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

function durationOf(item: Body): number {
  const durationMs = toNumber(item.duration);
  if (durationMs >= 0) return durationMs;
  throw malformed(`Duration must be a valid positive number for '${show(item)}' action item`);
}

function records(list: unknown): Body[] {
  return toList(list).map((item) => (isRecord(item) ? item : {}));
}

function show(value: unknown): string {
  return typeof value === "string" ? value : JSON.stringify(value ?? null);
}

function malformed(text: string): WdaError {
  return wrappedError("unknown error", text);
}
