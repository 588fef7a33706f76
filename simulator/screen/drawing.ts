import { textInputTypes } from "./attributes.js";
import { type Rect, overlap, rect } from "./geometry.js";
import { escapeXml } from "./markup.js";
import { type Element, flatten, lineage } from "./snapshot.js";

const blue = "#0a66d8";
const gray = "#8e8e93";
const hairline = "#d1d1d6";

/** The font's mean advance as a share of its size. Fitting text by it needs no font metrics. */
const glyphWidth = 0.58;

/** Draws the given trees, back to front, as an SVG picture of `area`. */
export function drawScreen(trees: Element[], area: Rect, statusBarHeight: number): string {
  const shapes = trees.flatMap((tree) =>
    flatten(tree)
      .filter(({ view }) => view.visible !== false && overlap(view.rect, area))
      .sort((a, b) => a.layer - b.layer)
      .map(draw),
  );
  const clock = statusBarHeight > 0 ? write("9:41", rect(24, 0, 60, statusBarHeight), 14) : "";
  const { x, y, width, height } = area;
  return (
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="${x} ${y} ${width} ${height}" ` +
    `width="${width}" height="${height}">${box(area, "#fff")}${shapes.join("")}${clock}</svg>`
  );
}

function draw(element: Element): string {
  const { view } = element;
  const frame = view.rect;
  const label = view.label ?? "";
  if (textInputTypes.has(view.type)) return drawField(element);
  if (view.type === "Key" || (view.type === "Button" && isWithin(element, "Keyboard"))) {
    return box(inset(frame, 3, 6), "#fff", 5) + write(label, frame, 19, "#000", true);
  }
  switch (view.type) {
    case "StaticText": {
      const { fontSize = 16, centered = false } = view.style ?? {};
      return isWithin(element, "Button") ? "" : write(label, frame, fontSize, "#000", centered);
    }
    case "Button": {
      const color = view.enabled === false ? gray : blue;
      const shape = box(inset(frame, 2, 2), view.selected ? color : "#e8f0fc", 9);
      return shape + write(label, inset(frame, 4, 0), 16, view.selected ? "#fff" : color, true);
    }
    case "Switch": {
      const track = rect(frame.x + frame.width - 51, frame.y + frame.height / 2 - 15, 51, 30);
      const isOn = view.value === "1";
      const knob = rect(track.x + (isOn ? 23 : 2), track.y + 2, 26, 26);
      return box(track, isOn ? "#34c759" : hairline, 15) + box(knob, "#fff", 13);
    }
    case "Icon": {
      const tile = rect(frame.x + frame.width / 2 - 30, frame.y, 60, 60);
      const caption = rect(frame.x - 8, frame.y + 62, frame.width + 16, 18);
      const initial = write(label.charAt(0), tile, 30, "#fff", true);
      return box(tile, blue, 14) + initial + write(label, caption, 12, "#000", true);
    }
    case "Cell":
      return box(rect(frame.x + 16, frame.y + frame.height - 1, frame.width - 16, 1), hairline);
    case "NavigationBar":
      return box(rect(frame.x, 0, frame.width, frame.y + frame.height), "#f4f4f7");
    case "Keyboard":
      return box(frame, "#d1d4db");
    case "Alert":
      return box(frame, "#fafafa", 14);
    default:
      if (view.style?.fill) return box(frame, view.style.fill);
      // Captured screens hold headings and links whose text is in no child.
      return element.children.length === 0 ? write(label, frame, 13, gray) : "";
  }
}

function drawField({ view, focused }: Element): string {
  const border = box(view.rect, focused ? blue : hairline, 8);
  const content = view.value || view.placeholder || "";
  const line = write(content, inset(view.rect, 12, 8), 16, view.value ? "#000" : gray);
  return border + box(inset(view.rect, 1, 1), "#fff", 7) + line;
}

function isWithin(element: Element, type: string): boolean {
  return lineage(element.parent).some(({ view }) => view.type === type);
}

function inset({ x, y, width, height }: Rect, dx: number, dy: number): Rect {
  return rect(x + dx, y + dy, Math.max(0, width - 2 * dx), Math.max(0, height - 2 * dy));
}

function box({ x, y, width, height }: Rect, fill: string, radius = 0): string {
  return `<rect x="${x}" y="${y}" width="${width}" height="${height}" rx="${radius}" fill="${fill}"/>`;
}

/** Writes text in a frame, wrapping it where there is room and shrinking it where there is not. */
function write(
  content: string,
  frame: Rect,
  size: number,
  color = "#000",
  centered = false,
): string {
  let fontSize = size;
  let lines = wrap(content, frame.width, fontSize);
  const fits = (): boolean =>
    (lines.length <= 1 || lines.length * fontSize * 1.2 <= frame.height) &&
    lines.every((line) => line.length * fontSize * glyphWidth <= frame.width);
  while (fontSize > 8 && !fits()) lines = wrap(content, frame.width, --fontSize);

  const x = centered ? frame.x + frame.width / 2 : frame.x;
  const style = `font-size="${fontSize}" fill="${color}" text-anchor="${centered ? "middle" : "start"}"`;
  const baseline = frame.y + frame.height / 2 + fontSize * (0.35 - 0.6 * (lines.length - 1));
  const y = (index: number): number => baseline + index * fontSize * 1.2;
  return lines
    .map((line, index) => `<text x="${x}" y="${y(index)}" ${style}>${escapeXml(line)}</text>`)
    .join("");
}

function wrap(content: string, width: number, fontSize: number): string[] {
  const columns = Math.max(1, Math.floor(width / (fontSize * glyphWidth)));
  const line = new RegExp(`\\S.{0,${columns - 1}}(?=\\s|$)|\\S+`, "gu");
  return content.slice(0, 1000).match(line) ?? [];
}
