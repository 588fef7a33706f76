import { create } from "@bufbuild/protobuf";
import { shorten } from "../../../core/flow/excerpt.js";
import {
  type Screen as CompactScreen,
  type ScreenElement,
  ScreenElementSchema,
  ScreenSchema,
} from "../../../gen/tapfleet/v1/session_pb.js";
import type { Rect, SourceNode } from "../../driver/index.js";
import { areaOf, intersect } from "../../runner/screen/geometry.js";
import { findKeyboard } from "../../runner/screen/reach.js";
import { type Element, type Screen, textsOf } from "../../runner/screen/screen.js";

export const maxTextCharacters = 1000;
const maxElements = 500;

/** Worth listing even with no text. */
const controlTypes = new Set([
  "Button",
  "Cell",
  "Icon",
  "Key",
  "Link",
  "PickerWheel",
  "SearchField",
  "SecureTextField",
  "Slider",
  "Stepper",
  "Switch",
  "TextField",
  "TextView",
  "Toggle",
]);

/** What can be read or touched. Most of a tree is nameless wrappers, and text repeated in a child. */
export function compactScreen(screen: Screen): CompactScreen {
  const elements: ScreenElement[] = [];
  const seen = new Set<string>();
  /** For each element, the nearest control that is listed: itself, or one that holds it. */
  const controls = new Map<Element | undefined, SourceNode | undefined>();
  for (const element of screen.elements.slice(1)) {
    const { node } = element;
    const outer = controls.get(element.parent);
    const rect = intersect(node.rect, screen.bounds);
    const isListed = node.visible && areaOf(rect) > 0 && addsSomething(element, outer);
    controls.set(element, isListed && controlTypes.has(node.type) ? node : outer);
    if (!isListed) continue;
    const key = JSON.stringify([node.type, node.label, node.value, rect]);
    if (!seen.has(key)) elements.push(describe(node, rect));
    seen.add(key);
    if (elements.length > maxElements) break;
  }
  return create(ScreenSchema, {
    width: Math.round(screen.bounds.width),
    height: Math.round(screen.bounds.height),
    elements: elements
      .slice(0, maxElements)
      .sort((one, other) => one.y - other.y || one.x - other.x),
    truncated: elements.length > maxElements,
    keyboardShown: findKeyboard(screen) !== undefined,
  });
}

function addsSomething({ node, start, end }: Element, control: SourceNode | undefined): boolean {
  if (controlTypes.has(node.type)) return true;
  const texts = textsOf(node);
  if (texts.length === 0) return node.id !== "" && end === start + 1 && !control;
  const said = control ? textsOf(control) : [];
  return !texts.every((text) => said.includes(text));
}

function describe(node: SourceNode, rect: Rect): ScreenElement {
  // An empty field reports its placeholder as its value.
  const isRepeat = node.value === node.label || node.value === node.placeholder;
  return create(ScreenElementSchema, {
    type: shorten(node.type, 50),
    id: shorten(node.id, maxTextCharacters),
    label: shorten(node.label, maxTextCharacters),
    value:
      isRepeat || node.type === "SecureTextField" ? "" : shorten(node.value, maxTextCharacters),
    placeholder: shorten(node.placeholder, maxTextCharacters),
    x: Math.round(rect.x),
    y: Math.round(rect.y),
    width: Math.round(rect.width),
    height: Math.round(rect.height),
    disabled: !node.enabled,
    selected: node.selected,
    focused: node.focused,
  });
}
