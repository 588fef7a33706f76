import { z } from "zod";

export interface Point {
  x: number;
  y: number;
}

export interface Size {
  width: number;
  height: number;
}

/** In points, like every coordinate that the driver takes or gives. */
export interface Rect extends Point, Size {}

/** One element of the app in front. */
export interface SourceNode {
  /** Without the `XCUIElementType` prefix. */
  type: string;
  id: string;
  label: string;
  value: string;
  placeholder: string;
  rect: Rect;
  /** iOS's own opinion, which takes in covering views and clipping. */
  visible: boolean;
  enabled: boolean;
  focused: boolean;
  selected: boolean;
  children: SourceNode[];
}

/** Older builds of WDA lack the newer keys, so all but the type and the rect are optional. */
interface WdaNode {
  type: string;
  rect: Partial<Rect>;
  rawIdentifier?: string | null;
  label?: string | null;
  value?: string | number | null;
  placeholderValue?: string | null;
  traits?: string | null;
  isVisible?: string;
  isEnabled?: string;
  isFocused?: string;
  children?: WdaNode[];
}

/** Only the root is checked: a schema for each of thousands of nodes would cost more than it tells. */
export const pageSourceShape: z.ZodType<SourceNode> = z
  .looseObject({ type: z.string(), rect: z.looseObject({}) })
  .transform((root) => convertNode(root));

export function convertNode(node: WdaNode): SourceNode {
  const { x = 0, y = 0, width = 0, height = 0 } = node.rect;
  const value = String(node.value ?? "");
  const hasSelectedTrait = node.traits?.split(", ").includes("Selected");
  // WDA gives a selected button the value "1", which is no text of the button's.
  const isSelectedButton = node.type === "Button" && value === "1" && node.label !== "1";
  return {
    type: node.type,
    id: node.rawIdentifier ?? "",
    label: node.label ?? "",
    value: isSelectedButton && hasSelectedTrait ? "" : value,
    placeholder: node.placeholderValue ?? "",
    rect: { x, y, width, height },
    visible: node.isVisible !== "0",
    enabled: node.isEnabled !== "0",
    focused: node.isFocused === "1",
    selected: hasSelectedTrait ?? isSelectedButton,
    children: node.children?.map(convertNode) ?? [],
  };
}
