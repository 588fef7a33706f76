import { createRequire } from "node:module";

/** The library takes as long to load as a list takes to fetch, and ASCII does not need it. */
export function widthOf(text: string): number {
  if (/^[ -~]*$/.test(text)) return text.length;
  const library = createRequire(import.meta.url)("string-width") as typeof import("string-width");
  return library.default(text);
}

/** Cuts text to a width in columns, which is not its length where characters are wide. */
export function fit(text: string, columns: number): string {
  if (widthOf(text) <= columns) return text;
  let kept = "";
  let width = 1;
  for (const { segment } of new Intl.Segmenter().segment(text)) {
    width += widthOf(segment);
    if (width > columns) break;
    kept += segment;
  }
  return `${kept}…`;
}
