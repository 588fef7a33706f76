import type { Slide } from "../motion/slide.js";
import { button, windowOf } from "./controls.js";
import { type Rect, type Size, rect } from "./geometry.js";
import { type View, layers } from "./view.js";

const planes = {
  lower: ["qwertyuiop", "asdfghjkl", "zxcvbnm"],
  upper: ["QWERTYUIOP", "ASDFGHJKL", "ZXCVBNM"],
  numbers: ["1234567890", '-/:;()$&@"', ".,?!'"],
};

export type KeyboardPlane = keyof typeof planes;

export const doneBarHeight = 44;

export interface KeyboardOptions {
  screen: Size;
  height: number;
  slide: Slide;
  plane: KeyboardPlane | "number pad";
  onPlane: (plane: KeyboardPlane) => void;
  onKey: (key: string) => void;
  onDone: () => void;
}

/** The frame of a key. The keyboard is ten columns wide. */
type Slot = (row: number, column: number, span: number) => Rect;

/** iOS lists the keyboard, and the bar above it, as further windows of the app that has focus. */
export function keyboardWindows(options: KeyboardOptions): View[] {
  const { screen, height, slide, plane } = options;
  const frame = rect(0, screen.height - height, screen.width, height);
  const keyWidth = screen.width / 10;
  const keyHeight = Math.min(54, height / 4);
  const slot: Slot = (row, column, span) =>
    rect(column * keyWidth, frame.y + row * keyHeight, span * keyWidth, keyHeight);

  const isPad = plane === "number pad";
  const keys = isPad ? numberPad(slot, options) : letters(slot, plane, options);
  const children = [{ type: "Other", rect: frame, children: keys }];
  const keyboard: View = { type: "Keyboard", rect: frame, children };
  const shift = { x: 0, y: (1 - slide.share) * (height + (isPad ? doneBarHeight : 0)) };
  return (isPad ? [doneBar(frame, options), keyboard] : [keyboard]).map((view) =>
    windowOf(view.type, screen, [
      { ...view, layer: layers.keyboard, shift, movesUntilMs: slide.endsAtMs },
    ]),
  );
}

function doneBar(keyboard: Rect, { onDone }: KeyboardOptions): View {
  const frame = rect(0, keyboard.y - doneBarHeight, keyboard.width, doneBarHeight);
  const done = button("Done", rect(frame.width - 80, frame.y, 72, frame.height), {
    visible: false,
    onTap: onDone,
  });
  return { type: "Toolbar", label: "Toolbar", rect: frame, children: [done] };
}

function numberPad(slot: Slot, { onKey }: KeyboardOptions): View[] {
  const place = (index: number): Rect =>
    slot(Math.floor(index / 3), ((index % 3) * 10) / 3, 10 / 3);
  const digits = Array.from("1234567890", (digit, index) =>
    key("Key", digit, digit, place(digit === "0" ? 10 : index), () => onKey(digit)),
  );
  return [...digits, key("Key", "Delete", "Delete", place(11), () => onKey("\b"))];
}

function letters(slot: Slot, plane: KeyboardPlane, { onKey, onPlane }: KeyboardOptions): View[] {
  const characters = planes[plane].flatMap((row, rowIndex) =>
    Array.from(row, (character, column) => {
      const area = slot(rowIndex, column + (10 - row.length) / 2, 1);
      return key("Key", character, character, area, () => {
        onKey(character);
        if (plane === "upper") onPlane("lower");
      });
    }),
  );
  const inNumbers = plane === "numbers";
  return [
    ...characters,
    key("Button", "shift", "shift", slot(2, 0, 1.5), () =>
      onPlane(plane === "lower" ? "upper" : "lower"),
    ),
    key("Key", "delete", "delete", slot(2, 8.5, 1.5), () => onKey("\b")),
    key("Key", "more", inNumbers ? "letters" : "numbers", slot(3, 0, 2.5), () =>
      onPlane(inNumbers ? "lower" : "numbers"),
    ),
    key("Key", "space", "space", slot(3, 2.5, 5), () => onKey(" ")),
    key("Button", "Return", "return", slot(3, 7.5, 2.5), () => onKey("\n")),
  ];
}

function key(type: string, id: string, label: string, area: Rect, onTap: () => void): View {
  return { type, id, label, rect: area, traits: "KeyboardKey", onTap };
}
