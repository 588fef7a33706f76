import { areaOf } from "./geometry.js";
import { flatten, type ScreenNode } from "./node.js";

/** A page, a sheet, a keyboard or a list moves more than this share of the screen. A toast does not. */
const maxSettledShare = 0.1;

/** How two readings of a screen differ. */
export interface Motion {
  /** Nothing large has come, gone or moved. */
  isSmall: boolean;
  /** Nothing at all has changed, not even a text. */
  isNone: boolean;
  /** The nodes of the later reading that the earlier one did not have in the same place. */
  moved: Set<ScreenNode>;
}

/** Nodes that are off screen count too, since a page that is about to slide in starts there. */
export function compareTrees(earlierRoot: ScreenNode, laterRoot: ScreenNode): Motion {
  const [earlier, later] = [flatten(earlierRoot), flatten(laterRoot)];
  const movedArea = [...newIn(later, earlier, placeOf), ...newIn(earlier, later, placeOf)]
    .map(({ rect }) => areaOf(rect))
    .reduce((total, area) => total + area, 0);
  return {
    isSmall: movedArea <= areaOf(laterRoot.rect) * maxSettledShare,
    isNone: earlier.length === later.length && newIn(later, earlier, stateOf).length === 0,
    moved: new Set(newIn(later, earlier, (node) => `${placeOf(node)} ${node.id || node.label}`)),
  };
}

function newIn(
  nodes: ScreenNode[],
  others: ScreenNode[],
  keyOf: (node: ScreenNode) => string,
): ScreenNode[] {
  const known = new Set(others.map(keyOf));
  return nodes.filter((node) => !known.has(keyOf(node)));
}

function placeOf({ role, rect }: ScreenNode): string {
  return `${role} ${rect.x} ${rect.y} ${rect.width} ${rect.height}`;
}

function stateOf(node: ScreenNode): string {
  const { id, label, value, enabled, selected, focused } = node;
  return [placeOf(node), id, label, value, enabled, selected, focused].join("\0");
}
