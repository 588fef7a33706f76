import type { Stroke } from "../../device/stroke.js";
import { type Point, type Rect, centerOf, translate } from "../../screen/geometry.js";
import { type Body, isRecord, toNumber, w3cElementKey } from "../body.js";
import { WdaError } from "../error.js";
import { durationOf, malformed, show } from "./items.js";

export interface PointerContext {
  frameOf: (elementId: string) => Rect;
  /** Legal from WDA 16.12.2. */
  allowsLeadingPause: boolean;
}

export function checkPointerType({ parameters }: Body, id: string): void {
  const pointerType = (isRecord(parameters) ? parameters.pointerType : undefined) ?? "mouse";
  if (pointerType === "touch") return;
  throw malformed(
    `Only pointer type 'touch' is supported. '${show(pointerType)}' is given instead for action with id '${id}'`,
  );
}

export function parsePointer(items: Body[], context: PointerContext): Stroke[] {
  const strokes: Stroke[] = [];
  const firstIndex = items.findIndex((item) => item.type !== "pause");
  let position: Point | undefined;
  let finger: Stroke | undefined;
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
      finger = [{ ...position, atMs: timeMs }];
    } else if (item.type === "pointerDown" && index !== firstIndex + 1) {
      finger = [{ ...position, atMs: startMs }];
    } else if (item.type === "pointerUp" && finger) {
      strokes.push([...finger, { ...position, atMs: startMs }]);
      finger = undefined;
    } else {
      finger?.push({ ...position, atMs: timeMs });
    }
  }
  return strokes;
}

function targetOf(item: Body, previous: Point | undefined, context: PointerContext): Point {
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
