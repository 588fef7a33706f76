import { textInputTypes } from "../screen/attributes.js";
import { type Rect, centerOf, rect } from "../screen/geometry.js";
import { type Element, type Snapshot, lineage } from "../screen/snapshot.js";
import { type Line, type Shape, box, dimmed, write } from "./shapes.js";

const white = "#ffffff";
const black = "#000000";
const blue = "#0a66d8";
const gray = "#8e8e93";
const hairline = "#d1d1d6";

const caretBlinkMs = 500;
const spinnerTurnMs = 1000;
const spinnerDots = 6;

/** Adds what an app has on screen to the shapes behind it. Spinners and carets follow the time. */
export function drawApp({ elements }: Snapshot, nowMs: number, behind: Shape[]): Shape[] {
  let shapes = [...behind];
  for (const element of elements) {
    const { view, drawnArea } = element;
    if (!drawnArea) continue;
    if (view.isModal) shapes = shapes.map(dimmed);
    for (const shape of draw(element, nowMs)) {
      shape.clip = drawnArea;
      shapes.push(shape);
    }
  }
  return shapes;
}

export function drawStatusBar(height: number): Shape[] {
  return height > 0 ? write("9:41", rect(24, 0, 60, height), 14) : [];
}

function draw(element: Element, nowMs: number): Shape[] {
  const { view, frame } = element;
  const label = view.label ?? "";
  if (textInputTypes.has(view.type)) return drawField(element, nowMs);
  if (view.type === "Key" || (view.type === "Button" && isWithin(element, "Keyboard"))) {
    return [box(inset(frame, 3, 6), white, 5), ...write(label, frame, 19, black, true)];
  }
  switch (view.type) {
    case "StaticText": {
      const { fontSize = 16, centered = false } = view.style ?? {};
      return isWithin(element, "Button") ? [] : write(label, frame, fontSize, black, centered);
    }
    case "Button": {
      const color = view.enabled === false ? gray : blue;
      const title = write(label, inset(frame, 4, 0), 16, view.selected ? white : color, true);
      return [box(inset(frame, 2, 2), view.selected ? color : "#e8f0fc", 9), ...title];
    }
    case "Switch": {
      const track = rect(frame.x + frame.width - 51, frame.y + frame.height / 2 - 15, 51, 30);
      const isOn = view.value === "1";
      const knob = rect(track.x + (isOn ? 23 : 2), track.y + 2, 26, 26);
      return [box(track, isOn ? "#34c759" : hairline, 15), box(knob, white, 13)];
    }
    case "Icon": {
      const tile = rect(frame.x + frame.width / 2 - 30, frame.y, 60, 60);
      const caption = write(label, rect(frame.x, frame.y + 62, frame.width, 18), 12, black, true);
      return [box(tile, blue, 14), ...write(label.charAt(0), tile, 30, white, true), ...caption];
    }
    case "Cell": {
      const rule = rect(frame.x + 16, frame.y + frame.height - 1, frame.width - 16, 1);
      return [box(rule, hairline), ...drawOwnLabel(element)];
    }
    case "ActivityIndicator":
      return drawSpinner(frame, nowMs);
    case "Image":
      return [box(frame, view.style?.fill ?? hairline, 6)];
    case "NavigationBar":
    case "TabBar":
    case "Toolbar":
      return [box(frame, "#f4f4f7")];
    case "Table":
    case "CollectionView":
      return [box(frame, white)];
    case "Keyboard":
      return [box(frame, "#d1d4db")];
    case "Alert":
    case "Sheet":
    case "Popover":
      return [box(frame, hairline, 14), box(inset(frame, 1, 1), "#fafafa", 13)];
    default:
      if (view.style?.fill === "clear") return [];
      return view.style?.fill ? [box(frame, view.style.fill)] : drawOwnLabel(element);
  }
}

/** Captured screens hold headings, links and cells whose text is in no child. */
function drawOwnLabel({ view, frame }: Element): Shape[] {
  return view.label && !view.children?.length ? write(view.label, frame, 13, gray) : [];
}

function drawField({ view, frame, focused }: Element, nowMs: number): Shape[] {
  const inside = inset(frame, 12, Math.min(8, frame.height / 4));
  const lines = write(view.value || view.placeholder || "", inside, 16, view.value ? black : gray);
  if (focused && Math.floor(nowMs / caretBlinkMs) % 2 === 0) {
    const empty: Line = { kind: "line", frame: inside, color: black, text: "", fontSize: 16 };
    lines.push({ ...((view.value && lines.pop()) || empty), caretColor: blue });
  }
  return [box(frame, focused ? blue : hairline, 8), box(inset(frame, 1, 1), white, 7), ...lines];
}

function drawSpinner(frame: Rect, nowMs: number): Shape[] {
  const center = centerOf(frame);
  const dot = Math.min(frame.width, frame.height) / 5;
  return Array.from({ length: spinnerDots }, (_, index) => {
    const angle = 2 * Math.PI * (nowMs / spinnerTurnMs - index / 8);
    const x = center.x + 2 * dot * Math.cos(angle) - dot / 2;
    const y = center.y + 2 * dot * Math.sin(angle) - dot / 2;
    return box(rect(x, y, dot, dot), index < 2 ? black : gray, dot / 2);
  });
}

function isWithin(element: Element, type: string): boolean {
  return lineage(element.parent).some(({ view }) => view.type === type);
}

function inset({ x, y, width, height }: Rect, dx: number, dy: number): Rect {
  return rect(x + dx, y + dy, Math.max(0, width - 2 * dx), Math.max(0, height - 2 * dy));
}
