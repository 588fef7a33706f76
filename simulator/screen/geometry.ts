/** Everything on the screen is measured in points. Only screenshots use pixels. */
export interface Point {
  x: number;
  y: number;
}

export interface Size {
  width: number;
  height: number;
}

export interface Rect extends Point, Size {}

export function rect(x: number, y: number, width: number, height: number): Rect {
  return { x, y, width, height };
}

export function centerOf(area: Rect): Point {
  return { x: area.x + area.width / 2, y: area.y + area.height / 2 };
}

export function contains(area: Rect, { x, y }: Point): boolean {
  return x >= area.x && x < area.x + area.width && y >= area.y && y < area.y + area.height;
}

export function distance(a: Point, b: Point): number {
  return Math.hypot(a.x - b.x, a.y - b.y);
}

export function translate(point: Point, by: Point): Point {
  return { x: point.x + by.x, y: point.y + by.y };
}

export function moved(area: Rect, by: Point): Rect {
  return rect(area.x + by.x, area.y + by.y, area.width, area.height);
}

/** The area that two rectangles share, if any. */
export function overlap(a: Rect, b: Rect): Rect | undefined {
  const x = Math.max(a.x, b.x);
  const y = Math.max(a.y, b.y);
  const width = Math.min(a.x + a.width, b.x + b.width) - x;
  const height = Math.min(a.y + a.height, b.y + b.height) - y;
  return width > 0 && height > 0 ? { x, y, width, height } : undefined;
}

/** WDA reports the smallest whole-point rectangle that holds a frame. */
export function roundOutward(area: Rect): Rect {
  const x = Math.floor(area.x);
  const y = Math.floor(area.y);
  return rect(x, y, Math.ceil(area.x + area.width) - x, Math.ceil(area.y + area.height) - y);
}
