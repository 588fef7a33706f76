import { isOneCharacter } from "../../core/recording/key-taps.js";
import type { Point, Target } from "../../core/recording/moves.js";
import type { Screen, ScreenAlert, ScreenElement } from "../../gen/tapfleet/v1/session_pb.js";

/** Where it matters which part is touched. */
const positional = ["Slider", "PickerWheel", "Stepper"];

/** An alert of the system's is not among the elements, so there is no telling where its buttons are. */
export function systemAlertOf(screen: Screen | undefined): ScreenAlert | undefined {
  const isListed = (button: string): boolean | undefined =>
    screen?.elements.some(({ type, label }) => type === "Button" && label === button);
  return screen?.alert?.buttons.every(isListed) ? undefined : screen?.alert;
}

/** None while an alert of the system's covers them. */
export function reachableElements(screen: Screen | undefined): ScreenElement[] {
  return screen && !systemAlertOf(screen) ? screen.elements : [];
}

/** Those under the point, the smallest first. */
export function elementsAt(screen: Screen | undefined, { x, y }: Point): ScreenElement[] {
  return reachableElements(screen)
    .filter(
      (each) => x >= each.x && x < each.x + each.width && y >= each.y && y < each.y + each.height,
    )
    .toSorted((one, other) => one.width * one.height - other.width * other.height);
}

export function centerOf({ x, y, width, height }: ScreenElement): Point {
  return { x: x + width / 2, y: y + height / 2 };
}

/** What names this element and no other. An id outlasts a translation, so it comes first. */
export function targetOf({ elements }: Screen, element: ScreenElement): Target | undefined {
  const isOnly = (wanted: string, textsOf: (each: ScreenElement) => string[]): boolean =>
    wanted !== "" &&
    elements.every(
      (each) =>
        each === element ||
        textsOf(each).every((text) => text.toLowerCase() !== wanted.toLowerCase()),
    );
  const text = element.label || element.placeholder;
  // An id such as `pin-7` would hide from the recording that this may be a key.
  const prefersId = element.id !== text && !isOneCharacter(text);
  if (prefersId && isOnly(element.id, ({ id }) => [id])) return { id: element.id };
  if (isOnly(text, ({ label, value, placeholder }) => [label, value, placeholder])) return { text };
  return undefined;
}

/** How a flow should name a tap at this point. A replay taps an element's middle. */
export function nameTap(screen: Screen | undefined, point: Point): Target | Point {
  const [element] = elementsAt(screen, point);
  if (!screen || !element || positional.includes(element.type)) return point;
  const isLarge = element.width * element.height > (screen.width * screen.height) / 4;
  return (isLarge ? undefined : targetOf(screen, element)) ?? point;
}
