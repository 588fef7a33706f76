import type { SourceNode } from "../../driver/index.js";
import { modalTypes } from "./reach.js";
import { type Element, isWithin, Screen, textsOf } from "./screen.js";

const rowFrame = { x: 0, width: 270, height: 44 };

/** The element that draws an open alert. A system alert has none, as it is not in the app's tree. */
export function findAlertInTree(screen: Screen, alertText: string): Element | undefined {
  const [title = ""] = alertText.split("\n", 1);
  return screen
    .ofType(...modalTypes)
    .findLast((modal) =>
      screen.elements.some(
        (element) =>
          isWithin(element, modal) &&
          (title === "" || textsOf(element.node).some((text) => text.split("\n", 1)[0] === title)),
      ),
    );
}

/** Lays out what WDA tells of an alert as a screen, so that selectors work on it as on any other. */
export function alertAsScreen(text: string, buttons: string[]): Screen {
  // The title and the body come joined by a line break, and either may hold more.
  const lines = text.split("\n");
  const texts = new Set([...lines, lines.slice(1).join("\n"), text]);
  const rows = [
    ...[...texts].map((label) => ({ type: "StaticText", label })),
    ...buttons.map((label) => ({ type: "Button", label })),
  ];
  const children = rows.map(({ type, label }, row) => createNode(type, label, row));
  const rect = { ...rowFrame, y: 0, height: rows.length * rowFrame.height };
  return new Screen({ ...createNode("Alert", "", 0), rect, children });
}

function createNode(type: string, label: string, row: number): SourceNode {
  return {
    type,
    label,
    id: "",
    value: "",
    placeholder: "",
    rect: { ...rowFrame, y: row * rowFrame.height },
    visible: true,
    enabled: true,
    focused: false,
    selected: false,
    children: [],
  };
}
