import {
  type CostlyAttribute,
  attributesOf,
  computeAttribute,
  frameText,
  textInputTypes,
} from "./attributes.js";
import { escapeXml } from "./markup.js";
import type { Element } from "./snapshot.js";

export interface XmlSourceOptions {
  /** Attribute names to leave out. */
  excluded: ReadonlySet<string>;
  /** A tag to wrap the tree in. */
  scope?: string;
  application: { processId: number; bundleId: string };
}

export function xmlSource(root: Element, options: XmlSourceOptions): string {
  const { excluded, scope, application } = options;
  const lines = ['<?xml version="1.0" encoding="UTF-8"?>'];

  function write(element: Element, indent: string): void {
    const own = attributesOf(element);
    const costly = costlyReader(element, excluded);
    const inOrder = {
      type: own.type,
      value: own.value,
      name: own.name,
      label: own.label,
      enabled: own.enabled,
      visible: costly("visible"),
      accessible: costly("accessible"),
      nativeAccessibilityElement: costly("accessible", "nativeAccessibilityElement"),
      ...own.rect,
      index: own.index,
      hittable: costly("hittable"),
      placeholderValue: own.placeholderValue,
      traits: own.traits,
      nativeFrame: frameText(element.reportedFrame),
      ...(element.parent ? {} : application),
    };
    let tag = `${indent}<${own.type}`;
    for (const [name, value] of Object.entries(inOrder)) {
      if (value !== null && !excluded.has(name)) tag += ` ${name}="${escapeXml(String(value))}"`;
    }
    if (element.children.length === 0) {
      lines.push(`${tag}/>`);
      return;
    }
    lines.push(`${tag}>`);
    for (const child of element.children) write(child, `${indent}  `);
    lines.push(`${indent}</${own.type}>`);
  }

  if (scope) lines.push(`<${scope}>`);
  write(root, scope ? "  " : "");
  if (scope) lines.push(`</${scope}>`);
  return `${lines.join("\n")}\n`;
}

export function jsonSource(element: Element, excluded: ReadonlySet<string>): object {
  const { view, children } = element;
  const own = attributesOf(element);
  const node: Record<string, unknown> = {
    type: view.type,
    rawIdentifier: view.id || null,
    name: own.name,
    value: own.value,
    label: own.label,
    rect: own.rect,
    customActions: own.customActions,
  };

  const costly = costlyReader(element, excluded);
  const flags = [
    ["enabled", "isEnabled", own.enabled],
    ["visible", "isVisible", costly("visible")],
    ["accessible", "isAccessible", costly("accessible")],
    ["focused", "isFocused", own.focused],
    [
      "nativeAccessibilityElement",
      "isNativeAccessibilityElement",
      costly("accessible", "nativeAccessibilityElement"),
    ],
  ] as const;
  for (const [name, key, isSet] of flags) {
    if (!excluded.has(name)) node[key] = isSet ? "1" : "0";
  }

  const texts = {
    frame: frameText(own.rect),
    nativeFrame: frameText(element.reportedFrame),
    traits: own.traits,
    ...(textInputTypes.has(view.type) ? { placeholderValue: own.placeholderValue } : {}),
  };
  for (const [name, value] of Object.entries(texts)) {
    if (!excluded.has(name)) node[name] = value;
  }

  if (children.length > 0) node.children = children.map((child) => jsonSource(child, excluded));
  return node;
}

/** An outline for people, in the manner of XCTest's debug description. */
export function descriptionSource(element: Element, indent = ""): string {
  const { type, id, label } = element.view;
  const parts = [
    type,
    frameText(element.reportedFrame),
    id && `identifier: '${id}'`,
    label && `label: '${label}'`,
  ];
  const children = element.children.map((child) => descriptionSource(child, `${indent}  `));
  return [indent + parts.filter(Boolean).join(", "), ...children].join("\n");
}

/** Computes a costly attribute unless the name that it is written under is excluded. */
function costlyReader(
  element: Element,
  excluded: ReadonlySet<string>,
): (attribute: CostlyAttribute, writtenAs?: string) => boolean | null {
  return (attribute, writtenAs = attribute) =>
    excluded.has(writtenAs) ? null : computeAttribute(element, attribute);
}
