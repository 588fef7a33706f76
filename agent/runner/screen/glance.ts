import type { SourceNode } from "../../driver/index.js";
import type { Pacer } from "../pacing.js";
import { areaOf, intersect } from "./geometry.js";
import { nodeTestsOf, select } from "./matching.js";
import { predicateFor } from "./predicate.js";
import type { Query } from "./query.js";
import { barTypes, keyboardCover, modalTypes, reach, scrollingTypes } from "./reach.js";
import type { Element, Screen } from "./screen.js";

// A glance is a reading made by one find, which costs far less than a page source. It lists
// elements in the tree's order without their nesting, so these rules say when nesting cannot matter.

/** What to ask WDA for, if the query tests nothing but the element itself. */
export function glanceFor(query: Query): string | undefined {
  const { index, below, above, leftOf, rightOf, childOf, containsChild } = query;
  const parts = [index, below, above, leftOf, rightOf, childOf, containsChild];
  if ([...parts, ...query.containsDescendants].some((part) => part !== undefined)) return undefined;
  return predicateFor(query.id?.source, query.text?.source);
}

/** Whether the page source could hold no match. */
export function provesAbsence(query: Query, glance: Screen): boolean {
  return candidatesOf(query, glance).length === 0;
}

/** Whether the page source would lead to the very same centre to touch. */
export async function provesTarget(query: Query, glance: Screen, pacer: Pacer): Promise<boolean> {
  const matches = await select(query, glance.elements, pacer);
  const matched = new Set(matches.map(({ node }) => node));
  // One that seems hidden may be an icon, or hold something that is shown.
  const isKnown = (node: SourceNode): boolean => node === glance.root || matched.has(node);
  if (!candidatesOf(query, glance).every(isKnown)) return false;
  if (!matches.every((match) => isInTheOpen(match, glance))) return false;
  const places = matches.map((match) => JSON.stringify(reach(match, glance)));
  return new Set(places).size === 1;
}

/** Shown or not, and with the label for the id that a find cannot tell from it. */
function candidatesOf(query: Query, { root }: Screen): SourceNode[] {
  const tests = nodeTestsOf(query);
  return [root, ...root.children].filter((node) => {
    const named = { ...node, id: node.id || node.label };
    return tests.every((test) => test(named));
  });
}

/** Nothing clips or covers it, whichever of the elements before it are its ancestors. */
function isInTheOpen({ node }: Element, { root, bounds }: Screen): boolean {
  const { children } = root;
  const rect = intersect(node.rect, bounds);
  const before = children.slice(0, Math.max(0, children.indexOf(node)));
  const scrollers = before.filter(({ type }) => scrollingTypes.includes(type));
  if (scrollers.some((each) => areaOf(intersect(rect, each.rect)) < areaOf(rect))) return false;
  return !children.some((other) => {
    if (modalTypes.includes(other.type)) return true;
    const isKeyboard = other.type === "Keyboard";
    const canCover = isKeyboard || (scrollers.length > 0 && barTypes.includes(other.type));
    const cover = isKeyboard ? keyboardCover(other, bounds) : other.rect;
    return canCover && other.visible && areaOf(intersect(rect, cover)) > 0;
  });
}
