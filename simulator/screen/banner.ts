import { text, windowOf } from "./controls.js";
import { type Rect, type Size, rect } from "./geometry.js";
import { type View, layers } from "./view.js";

export interface Banner {
  title: string;
  text: string;
}

export function bannerFrame(screen: Size): Rect {
  return rect(8, 50, screen.width - 16, 90);
}

/** A notification's banner. A tap or a swipe up puts it away. */
export function bannerWindow(banner: Banner, screen: Size, close: () => void): View {
  const frame = bannerFrame(screen);
  const line = (label: string, y: number): View =>
    text(label, rect(frame.x + 16, frame.y + y, frame.width - 32, 24));
  return windowOf("banner", screen, [
    {
      type: "Other",
      id: "NotificationShortLookView",
      rect: frame,
      layer: layers.banner,
      style: { fill: "#e2e2e8" },
      children: [line(banner.title, 16), line(banner.text, 46)],
      onTap: close,
      onDrag: { y: (travel) => travel < 0 && close() },
    },
  ]);
}
