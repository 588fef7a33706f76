import { DOMParser, type Element as XmlElement, onErrorStopParsing } from "@xmldom/xmldom";

/** The root of WDA's XML page source. Returns undefined if it is damaged. */
export function applicationIn(xml: string): XmlElement | undefined {
  try {
    const document = new DOMParser({ onError: onErrorStopParsing }).parseFromString(
      xml,
      "text/xml",
    );
    return document.getElementsByTagName("XCUIElementTypeApplication").item(0) ?? undefined;
  } catch {
    return undefined;
  }
}
