import type { Rect, SourceNode } from "../../driver/index.js";
import { areaOf, intersect, shareOnScreen } from "./geometry.js";

const minShareOnScreen = 0.1;

/** A node that is on screen, or that holds one that is. */
export interface Element {
  node: SourceNode;
  parent: Element | undefined;
  /** Its place in `Screen.elements`. Its descendants follow it, up to but not including `end`. */
  start: number;
  end: number;
}

/** One reading: the whole page source, or a glance, with the elements of a find under the root. */
export class Screen {
  readonly bounds: Rect;
  /** Parents before their children. */
  readonly elements: Element[] = [];
  /** The nodes that are in the tree but cannot be seen. */
  readonly hidden: SourceNode[] = [];

  constructor(
    readonly root: SourceNode,
    readonly isWhole = true,
  ) {
    this.bounds = root.rect;
    this.add(root, undefined);
  }

  /** The elements of the given types that iOS shows. */
  ofType(...types: string[]): Element[] {
    return this.elements.filter(({ node }) => node.visible && types.includes(node.type));
  }

  private add(node: SourceNode, parent: Element | undefined): void {
    const element = { node, parent, start: this.elements.length, end: 0 };
    this.elements.push(element);
    for (const child of node.children) this.add(child, element);
    element.end = this.elements.length;
    if (element.end === element.start + 1 && !this.isShown(node, parent?.node)) {
      this.elements.pop();
      this.hidden.push(node);
    }
  }

  /** Geometry is not enough: the children of a row that is off screen report frames that are on it. */
  private isShown(node: SourceNode, parent: SourceNode | undefined): boolean {
    if (shareOnScreen(node.rect, this.bounds) < minShareOnScreen) return false;
    return node.visible || (parent !== undefined && isIconOf(node, parent));
  }
}

/** iOS calls the icon in a row or a button invisible, though it is in plain view. */
function isIconOf(node: SourceNode, parent: SourceNode): boolean {
  return (
    node.type === "Image" &&
    parent.visible &&
    (parent.type === "Cell" || parent.type === "Button") &&
    areaOf(intersect(node.rect, parent.rect)) === areaOf(node.rect)
  );
}

export function isWithin(element: Element, ancestor: Element): boolean {
  return element.start >= ancestor.start && element.start < ancestor.end;
}

/** The texts that a selector is tried on, the one to copy first. */
export function textsOf({ value, placeholder, label }: SourceNode): string[] {
  return [value, placeholder, label].filter((text) => text !== "");
}
