import type { WrittenPoint } from "../../../core/flow/values.js";
import type { Point, Rect, SourceNode } from "../../driver/index.js";
import { areaOf, centerOf, contains, intersect, placePoint, subtract } from "./geometry.js";
import { type Element, isWithin, type Screen } from "./screen.js";

export const scrollingTypes = ["Table", "CollectionView", "ScrollView"];
export const barTypes = ["NavigationBar", "TabBar", "Toolbar"];
export const modalTypes = ["Alert", "Sheet"];
export const fieldTypes = ["TextField", "SearchField", "TextView", "SecureTextField"];

/** Where a finger can touch an element, or what is in the way. */
export type Reach = { point: Point } | { obstacle: string };

/**
 * The element's centre, or the `written` point in it. If the centre is off screen or covered, the
 * centre of the part that is free.
 */
export function reach(element: Element, screen: Screen, written?: WrittenPoint): Reach {
  const { rect } = element.node;
  const wanted = written ? placePoint(written, rect) : centerOf(rect);
  let free = intersect(written ? { ...wanted, width: 1, height: 1 } : rect, screen.bounds);
  const scrollers = ancestorsOfType(element, scrollingTypes);
  for (const { node } of scrollers) free = intersect(free, node.rect);
  if (areaOf(free) === 0) return { obstacle: "is off screen. Scroll to it first" };

  const keyboard = keyboardOver(element, screen);
  if (keyboard) free = subtract(free, keyboard);
  if (areaOf(free) === 0) return { obstacle: "is under the keyboard. Add hideKeyboard first" };

  // Content scrolls under bars. A sheet that lies over a bar makes that bar invisible.
  if (scrollers.length > 0 && !isInKeyboard(element, screen) && !isInModal(element)) {
    for (const bar of screen.ofType(...barTypes)) {
      if (!isWithin(element, bar)) free = subtract(free, bar.node.rect);
    }
  }
  if (areaOf(free) === 0) return { obstacle: "is under a bar. Scroll it into view first" };
  return { point: contains(free, wanted) ? wanted : centerOf(free) };
}

export function findKeyboard(screen: Screen): Element | undefined {
  return screen.ofType("Keyboard")[0];
}

/** The keyboard has a window of its own, which also holds its suggestions and toolbar. */
export function isInKeyboard(element: Element, screen: Screen): boolean {
  const keyboard = findKeyboard(screen);
  if (keyboard === undefined) return false;
  const [window] = ancestorsOfType(keyboard, ["Window"]);
  const isOwnWindow = window !== undefined && window !== screen.ofType("Window")[0];
  return isWithin(element, isOwnWindow ? window : keyboard);
}

function isInModal(element: Element): boolean {
  return ancestorsOfType(element, modalTypes).length > 0;
}

function keyboardOver(element: Element, screen: Screen): Rect | undefined {
  const keyboard = findKeyboard(screen);
  if (keyboard === undefined || isInKeyboard(element, screen)) return undefined;
  return keyboardCover(keyboard.node, screen.bounds);
}

/** From the keys down: the strip below them, with the globe and the microphone, is not in their frame. */
export function keyboardCover(keyboard: SourceNode, bounds: Rect): Rect {
  return { ...keyboard.rect, height: bounds.height };
}

function ancestorsOfType(element: Element, types: readonly string[]): Element[] {
  const ancestors: Element[] = [];
  for (let { parent } = element; parent; parent = parent.parent) {
    if (types.includes(parent.node.type)) ancestors.push(parent);
  }
  return ancestors;
}
