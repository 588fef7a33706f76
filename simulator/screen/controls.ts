import { type Rect, type Size, rect } from "./geometry.js";
import { type TextInput, type View, layers } from "./view.js";

export const navigationBarHeight = 44;

export function text(label: string, frame: Rect, more: Partial<View> = {}): View {
  return { type: "StaticText", label, rect: frame, ...more };
}

/** A UIKit button repeats its title in a child. */
export function button(label: string, frame: Rect, more: Partial<View> = {}): View {
  const title = rect(frame.x + 4, frame.y + (frame.height - 21) / 2, frame.width - 8, 21);
  const children = [text(label, title, { accessible: false, enabled: more.enabled })];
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
  return {
    type: "NavigationBar",
    id: title,
    rect: rect(0, top, width, navigationBarHeight),
    layer: layers.bar,
    children: back ? [back, heading] : [heading],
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

/** Where content of the given height rests after a finger has dragged it. It has no momentum. */
export function scrolled(offset: number, travel: number, content: number, frame: number): number {
  return Math.max(0, Math.min(offset - travel, content - frame));
}
