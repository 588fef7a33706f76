import type { Point, Rect } from "./geometry.js";

/** What lies on top of what. Tree order does not say: iOS lists a navigation bar first. */
export const layers = { content: 0, bar: 1, keyboard: 2, alert: 3 } as const;

/** The text of a field, which outlives the views that show it. */
export interface TextInput {
  text: string;
}

/** What an app shows. Apps build their views anew from their state each time they are looked at. */
export interface View {
  /** The element type without its `XCUIElementType` prefix. */
  type: string;
  /** In screen coordinates. */
  rect: Rect;
  /** The accessibility identifier. */
  id?: string;
  label?: string;
  value?: string;
  placeholder?: string;
  /** Tells this view from its siblings over time, where it has no `id`. */
  key?: string;
  enabled?: boolean;
  selected?: boolean;
  /** These three follow from the type and the layout unless a captured screen states them. */
  visible?: boolean;
  accessible?: boolean;
  traits?: string;
  /** Puts this view and its descendants on a layer, hiding what lies under its rectangle. */
  layer?: number;
  /** For screenshots only. */
  style?: { fill?: string; fontSize?: number; centered?: boolean };
  input?: TextInput;
  children?: View[];
  onTap?: () => void;
  onDoubleTap?: () => void;
  onLongPress?: () => void;
  /** Receives the finger's travel, if it is mostly along that axis. */
  onDrag?: Partial<Record<keyof Point, (travel: number) => void>>;
}
