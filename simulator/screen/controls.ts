import type { Scroller } from "../motion/scroller.js";
import { type Rect, type Size, rect } from "./geometry.js";
import type { TextInput, View } from "./view.js";

export const navigationBarHeight = 44;

export function text(label: string, frame: Rect, more: Partial<View> = {}): View {
  return { type: "StaticText", label, rect: frame, ...more };
}

/** A UIKit button repeats its title in a child. */
export function button(label: string, frame: Rect, more: Partial<View> = {}): View {
  const title = rect(frame.x + 4, frame.y + (frame.height - 21) / 2, frame.width - 8, 21);
  const children = [
    text(label, title, { accessible: false, enabled: more.enabled, visible: more.visible }),
  ];
  return { type: "Button", label, rect: frame, children, ...more };
}

export function textField(input: TextInput, frame: Rect, more: Partial<View>): View {
  return { type: "TextField", rect: frame, input, value: input.text, ...more };
}

export function secureField(input: TextInput, frame: Rect, more: Partial<View>): View {
  const value = "•".repeat(input.text.length);
  return { type: "SecureTextField", rect: frame, input, value, ...more };
}

export function navigationBar(title: string, width: number, top: number, back?: View): View {
  const titleFrame = rect(width / 2 - 70, top + 11, 140, 21);
  const heading = text(title, titleFrame, { traits: "Header", style: { centered: true } });
  // The bar's background reaches up behind the status bar.
  const background: View = {
    type: "Other",
    rect: rect(0, 0, width, top),
    style: { fill: "#f4f4f7" },
  };
  return {
    type: "NavigationBar",
    id: title,
    rect: rect(0, top, width, navigationBarHeight),
    children: back ? [back, heading, background] : [heading, background],
  };
}

export function backButton(top: number, onTap: () => void, label = "Back"): View {
  return {
    type: "Button",
    id: "BackButton",
    label,
    rect: rect(8, top, 72, navigationBarHeight),
    onTap,
  };
}

/** One screen of an app. Elements found on one page go stale when another replaces it. */
export function page(key: string, size: Size, children: View[], more: Partial<View> = {}): View {
  return { type: "Other", key, rect: { x: 0, y: 0, ...size }, children, ...more };
}

/** A window, with the nameless wrappers that UIKit puts around its content. */
export function windowOf(key: string, size: Size, content: View[]): View {
  const wrapped = page("transition", size, [page("container", size, content)]);
  return page(key, size, [wrapped], { type: "Window" });
}

/** A view whose content is laid out as if unscrolled, and ends at `contentEnd` along its axis. */
export function scrollView(
  scroller: Scroller,
  frame: Rect,
  contentEnd: number,
  content: View[] | ((offset: number) => View[]),
  more: Partial<View> = {},
): View {
  const { axis } = scroller;
  const frameEnd = frame[axis] + (axis === "x" ? frame.width : frame.height);
  scroller.maxOffset = Math.max(0, contentEnd - frameEnd);
  const { offset, restsAtMs } = scroller;
  const shift = { x: 0, y: 0, [axis]: -offset };
  const views = Array.isArray(content) ? content : content(offset);
  const children = views.map((view) => ({ ...view, shift }));
  return { type: "ScrollView", rect: frame, scroller, movesUntilMs: restsAtMs, children, ...more };
}
