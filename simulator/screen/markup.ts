import { createRequire } from "node:module";
import type { Document } from "@xmldom/xmldom";

const require = createRequire(import.meta.url);

const entities: Record<string, string> = {
  "&": "&amp;",
  "<": "&lt;",
  ">": "&gt;",
  '"': "&quot;",
  "\n": "&#10;",
  "\r": "&#13;",
  "\t": "&#9;",
};

const forbiddenInXml = /[^\t\n\r\u0020-\uD7FF\uE000-\uFFFD\u{10000}-\u{10FFFF}]/gu;

export function escapeXml(text: string): string {
  return text
    .replace(forbiddenInXml, "")
    .replace(/[&<>"\n\r\t]/g, (found) => entities[found] ?? "");
}

/** Throws on malformed input. The parser loads on first use, since most phones never need it. */
export function parseXml(xml: string): Document {
  const { DOMParser, onErrorStopParsing } =
    require("@xmldom/xmldom") as typeof import("@xmldom/xmldom");
  return new DOMParser({ onError: onErrorStopParsing }).parseFromString(xml, "text/xml");
}
