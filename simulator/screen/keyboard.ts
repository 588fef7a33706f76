import { windowOf } from "./controls.js";
import { type Rect, type Size, rect } from "./geometry.js";
import { type View, layers } from "./view.js";

const planes = {
  lower: ["qwertyuiop", "asdfghjkl", "zxcvbnm"],
  upper: ["QWERTYUIOP", "ASDFGHJKL", "ZXCVBNM"],
  numbers: ["1234567890", '-/:;()$&@"', ".,?!'"],
};

export type KeyboardPlane = keyof typeof planes;

export interface KeyboardOptions {
  screen: Size;
  height: number;
  plane: KeyboardPlane;
  onPlane: (plane: KeyboardPlane) => void;
  onText: (text: string) => void;
}

/** The on-screen keyboard, which iOS lists as a further window of the app that has focus. */
export function keyboardWindow(options: KeyboardOptions): View {
  const { screen, height, plane, onPlane, onText } = options;
  const frame = rect(0, screen.height - height, screen.width, height);
  const keyWidth = screen.width / 10;
  const keyHeight = Math.min(54, height / 4);

  const slot = (row: number, column: number, span: number): Rect =>
    rect(column * keyWidth, frame.y + row * keyHeight, span * keyWidth, keyHeight);
  const key = (type: string, id: string, label: string, area: Rect, onTap: () => void): View => ({
    type,
    id,
    label,
    rect: area,
    traits: "KeyboardKey",
    onTap,
  });

  const characters = planes[plane].flatMap((row, rowIndex) =>
    Array.from(row, (character, column) => {
      const area = slot(rowIndex, column + (10 - row.length) / 2, 1);
      return key("Key", character, character, area, () => {
        onText(character);
        if (plane === "upper") onPlane("lower");
      });
    }),
  );
  const inNumbers = plane === "numbers";
  const keys = [
    ...characters,
    key("Button", "shift", "shift", slot(2, 0, 1.5), () =>
      onPlane(plane === "lower" ? "upper" : "lower"),
    ),
    key("Key", "delete", "delete", slot(2, 8.5, 1.5), () => onText("\b")),
    key("Key", "more", inNumbers ? "letters" : "numbers", slot(3, 0, 2.5), () =>
      onPlane(inNumbers ? "lower" : "numbers"),
    ),
    key("Key", "space", "space", slot(3, 2.5, 5), () => onText(" ")),
    key("Button", "Return", "return", slot(3, 7.5, 2.5), () => onText("\n")),
  ];

  return windowOf("keyboard", screen, [
    {
      type: "Keyboard",
      rect: frame,
      layer: layers.keyboard,
      children: [{ type: "Other", rect: frame, children: keys }],
    },
  ]);
}
