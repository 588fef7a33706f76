import type { Element as XmlElement } from "@xmldom/xmldom";
import { typePrefix } from "../screen/attributes.js";
import { type Size, rect } from "../screen/geometry.js";
import { parseXml } from "../screen/markup.js";
import type { View } from "../screen/view.js";
import type { App } from "./app.js";
import { withTruth } from "./capture-truth.js";

/** A page source that cannot be replayed. The message says why. */
export class PageSourceError extends Error {
  override readonly name = "PageSourceError";
}

export interface ReplayApp extends App {
  readonly size: Size;
}

/** An app that always shows one captured screen. Touches are recorded and change nothing. */
export function createReplayApp(xml: string): ReplayApp {
  const application = findApplication(xml);
  const captured = toView(application);
  const { label, id, rect: frame } = captured;
  if (frame.width <= 0 || frame.height <= 0) {
    throw new PageSourceError("the application element has no width or height");
  }
  const windows = withTruth(captured);
  return {
    bundleId: application.getAttribute("bundleId") ?? "dev.tapfleet.replay",
    name: label ?? id ?? "Replay",
    size: { width: frame.width, height: frame.height },
    render: () => windows,
  };
}

function findApplication(xml: string): XmlElement {
  let application: XmlElement | null;
  try {
    const document = parseXml(xml.replace(/^\uFEFF/, ""));
    application = document.getElementsByTagName(`${typePrefix}Application`).item(0);
  } catch (cause) {
    const reason = cause instanceof Error ? cause.message.split("\n")[0] : "";
    throw new PageSourceError(`it is not well-formed XML (${reason})`, { cause });
  }
  if (!application) throw new PageSourceError(`it has no ${typePrefix}Application element`);
  return application;
}

function toView(node: XmlElement): View {
  const text = (name: string): string | undefined => node.getAttribute(name) ?? undefined;
  const flag = (name: string): boolean | undefined =>
    node.hasAttribute(name) ? text(name) === "true" : undefined;
  const measure = (name: string): number => {
    const points = Number(text(name) ?? 0);
    if (Number.isFinite(points)) return points;
    throw new PageSourceError(`"${name}" on line ${node.lineNumber} is not a number`);
  };

  const type = node.tagName.replace(typePrefix, "");
  return {
    type,
    rect: rect(measure("x"), measure("y"), measure("width"), measure("height")),
    // A name that repeats the label is how WDA shows that there is no identifier.
    id: text("name") === text("label") ? undefined : text("name"),
    label: text("label"),
    value: text("value"),
    placeholder: text("placeholderValue"),
    traits: text("traits"),
    enabled: flag("enabled"),
    visible: flag("visible"),
    accessible: flag("accessible"),
    selected: text("traits")?.includes("Selected") || (type === "Button" && text("value") === "1"),
    children: Array.from(node.children, toView),
  };
}
