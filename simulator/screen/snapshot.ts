import { type Point, type Rect, centerOf, contains, overlap } from "./geometry.js";
import { type TextInput, type View, layers } from "./view.js";

/** A view with what follows from its place in the tree. */
export interface Element {
  view: View;
  /** The same for the same view in every snapshot of one run of an app. */
  identity: string;
  parent: Element | undefined;
  children: Element[];
  index: number;
  layer: number;
  visible: boolean;
  focused: boolean;
}

export interface SnapshotOptions {
  /** The text input that has keyboard focus. */
  focus?: TextInput;
  /** Elements deeper than this, or later among their siblings, are silently left out. */
  maxDepth?: number;
  maxChildren?: number;
}

export function takeSnapshot(application: View, options: SnapshotOptions = {}): Element {
  const { focus, maxDepth = Infinity, maxChildren = Infinity } = options;
  const covers = coversIn(application);

  function isExposed(frame: Rect, layer: number): boolean {
    const onScreen = overlap(frame, application.rect);
    if (!onScreen) return false;
    const center = centerOf(onScreen);
    return !covers.some((cover) => cover.layer > layer && contains(cover.rect, center));
  }

  function build(view: View, step: string, index: number, depth: number, parent?: Element) {
    const element: Element = {
      view,
      identity: `${parent?.identity ?? ""}/${step}`,
      parent,
      children: [],
      index,
      layer: view.layer ?? parent?.layer ?? layers.content,
      visible: false,
      focused: focus !== undefined && view.input === focus,
    };
    if (view.children && depth < maxDepth) {
      const seen = new Map<string, number>();
      element.children = view.children.slice(0, maxChildren).map((child, position) => {
        const name = `${child.type}:${child.key ?? child.id ?? ""}`;
        const ordinal = seen.get(name) ?? 0;
        seen.set(name, ordinal + 1);
        return build(child, `${name}:${ordinal}`, position, depth + 1, element);
      });
    }
    element.visible =
      view.visible ??
      (isExposed(view.rect, element.layer) || element.children.some((child) => child.visible));
    return element;
  }

  return build(application, "", 0, 0);
}

function coversIn(view: View): { rect: Rect; layer: number }[] {
  if (view.layer !== undefined) return [{ rect: view.rect, layer: view.layer }];
  return view.children?.flatMap(coversIn) ?? [];
}

/** An element and everything under it, in document order. */
export function flatten(element: Element, into: Element[] = []): Element[] {
  into.push(element);
  for (const child of element.children) flatten(child, into);
  return into;
}

/** An element and its ancestors, innermost first. */
export function lineage(element: Element | undefined): Element[] {
  return element ? [element, ...lineage(element.parent)] : [];
}

/** What a finger at this point touches: the smallest thing on the top layer there. */
export function elementAt(root: Element, point: Point): Element | undefined {
  if (!contains(root.view.rect, point)) return undefined;
  const under = flatten(root).filter(
    ({ view }) => view.visible !== false && contains(view.rect, point),
  );
  const topLayer = Math.max(...under.map((element) => element.layer));
  const onTop = under.filter((element) => element.layer === topLayer);
  // Real trees lay empty wrappers over their controls, and touches pass through them.
  const solid = onTop.filter(({ view }) => view.type !== "Other" || view.label || view.onDrag);
  return (solid.length > 0 ? solid : onTop).reduce<Element | undefined>(
    (best, element) => (best && areaOf(best) < areaOf(element) ? best : element),
    undefined,
  );
}

function areaOf({ view }: Element): number {
  return view.rect.width * view.rect.height;
}
