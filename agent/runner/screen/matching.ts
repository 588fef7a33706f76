import { ElementTrait } from "../../../gen/tapfleet/v1/flow_pb.js";
import type { Rect, SourceNode } from "../../driver/index.js";
import type { Pacer } from "../pacing.js";
import type { Query } from "./query.js";
import { type Element, isWithin, textsOf } from "./screen.js";

type NodeTest = (node: SourceNode) => boolean;

const checkableTypes = ["Switch", "Toggle", "CheckBox"];

const states = {
  enabled: (node) => node.enabled,
  selected: (node) => node.selected,
  focused: (node) => node.focused,
  checked: (node) => checkableTypes.includes(node.type) && node.value === "1",
} satisfies Record<string, NodeTest>;

const traits: Record<ElementTrait, NodeTest> = {
  [ElementTrait.UNSPECIFIED]: () => true,
  [ElementTrait.TEXT]: (node) => textsOf(node).length > 0,
  [ElementTrait.SQUARE]: ({ rect }) => Math.abs(1 - rect.width / rect.height) < 0.03,
  [ElementTrait.LONG_TEXT]: (node) => textsOf(node).some((text) => text.length > 200),
};

/** How far a rect lies in each direction. As in Maestro, only top left corners are compared. */
const directions = {
  below: ({ y }) => y,
  above: ({ y }) => -y,
  rightOf: ({ x }) => x,
  leftOf: ({ x }) => -x,
} satisfies Record<string, (rect: Rect) => number>;

/**
 * The elements that a query picks from a tree, in the tree's order. Each part of the query costs
 * one pass over the elements.
 */
export async function select(query: Query, tree: Element[], pacer: Pacer): Promise<Element[]> {
  let scope = tree;
  if (query.childOf) {
    const [parent] = await select(query.childOf, tree, pacer);
    scope = parent ? tree.filter((element) => isWithin(element, parent)) : [];
  }
  let matches = await selectDeepest(query, scope, pacer);

  for (const direction of Object.keys(directions) as (keyof typeof directions)[]) {
    const anchorQuery = query[direction];
    if (anchorQuery === undefined) continue;
    const measure = directions[direction];
    const anchors = await select(anchorQuery, scope, pacer);
    const edge = anchors.reduce((least, { node }) => Math.min(least, measure(node.rect)), Infinity);
    matches = matches.filter(({ node }) => measure(node.rect) > edge);
  }
  if (query.containsChild) {
    const children = await select(query.containsChild, scope, pacer);
    const parents = new Set(children.map((child) => child.parent));
    matches = matches.filter((element) => parents.has(element));
  }
  for (const part of query.containsDescendants) {
    const ancestors = ancestorsOf(await select(part, scope, pacer));
    matches = matches.filter((element) => ancestors.has(element));
  }

  if (query.index === undefined) return matches;
  const picked = matches.toSorted(byPosition).at(query.index);
  return picked ? [picked] : [];
}

/** The tests that need only the node itself. */
export function nodeTestsOf({ selector, text, id }: Query): NodeTest[] {
  const tests = selector.traits.map((trait) => traits[trait]);
  for (const state of Object.keys(states) as (keyof typeof states)[]) {
    const wanted = selector[state];
    if (wanted !== undefined) tests.push((node) => states[state](node) === wanted);
  }
  for (const side of ["width", "height"] as const) {
    const wanted = selector[side];
    if (wanted === undefined) continue;
    tests.push(({ rect }) => Math.abs(rect[side] - wanted) <= selector.tolerance);
  }
  if (id) tests.push((node) => node.id !== "" && id.matchesId(node.id));
  if (text) tests.push((node) => textsOf(node).some((each) => text.matchesText(each)));
  return tests;
}

async function selectDeepest(query: Query, scope: Element[], pacer: Pacer): Promise<Element[]> {
  const tests = nodeTestsOf(query);
  if (tests.length === 0) return scope;
  const matches: Element[] = [];
  for (const element of scope) {
    if (pacer.isDue) await pacer.breathe();
    if (tests.every((test) => test(element.node))) matches.push(element);
  }
  const ancestors = ancestorsOf(matches);
  return matches.filter((element) => !ancestors.has(element));
}

function ancestorsOf(elements: Element[]): Set<Element> {
  const ancestors = new Set<Element>();
  for (let { parent } of elements) {
    for (; parent && !ancestors.has(parent); parent = parent.parent) ancestors.add(parent);
  }
  return ancestors;
}

function byPosition({ node: one }: Element, { node: other }: Element): number {
  return one.rect.y - other.rect.y || one.rect.x - other.rect.x;
}
