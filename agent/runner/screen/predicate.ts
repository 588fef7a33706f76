import { barTypes, fieldTypes, modalTypes, scrollingTypes } from "./reach.js";

/** What aiming and the check of typing need to know of, beside the element that is wanted. */
const contextTypes = [
  "Application",
  "Keyboard",
  ...modalTypes,
  ...barTypes,
  ...scrollingTypes,
  ...fieldTypes,
];
const context = `type IN {${contextTypes.map((type) => `"XCUIElementType${type}"`).join(", ")}}`;

/** Plain text, or a pattern whose only special characters are `.?*+`. It cannot be a template. */
const simple = /^[^\\^$|()[{\p{C}]*$/u;
/** A quantifier can take one code point of a character that has several, and iOS finds no such part. */
const cutsCharacter = /\P{ASCII}[?*+]|[?*+]\p{M}/u;

/**
 * An NSPredicate that holds for every element that the id or the text matches, and perhaps for a few
 * more. There is none for a richer pattern, since WDA's engine is not linear in time.
 */
export function predicateFor(id: string | undefined, text: string | undefined): string | undefined {
  if (id !== undefined && isSimple(id)) {
    return holds("name", id, `name ENDSWITH[cd] ${quote(`/${id}`)}`);
  }
  if (text === undefined || !isSimple(text)) return undefined;
  const onLines = (name: string): string => `${name} CONTAINS "\\n" AND ${hasWords(name, text)}`;
  const names = ["label", "value", "placeholderValue"];
  return names.map((name) => holds(name, text, onLines(name))).join(" OR ");
}

export function withContext(predicates: string[]): string {
  return [context, ...new Set(predicates)].join(" OR ");
}

function isSimple(pattern: string): boolean {
  return simple.test(pattern) && !cutsCharacter.test(pattern) && wordsOf(pattern).length > 0;
}

function holds(name: string, pattern: string, otherForm: string): string {
  if (/[.?*+]/.test(pattern)) return `(${hasWords(name, pattern)})`;
  return `${name} ==[cd] ${quote(pattern)} OR (${otherForm})`;
}

function hasWords(name: string, pattern: string): string {
  const tests = wordsOf(pattern).map((word) => `${name} CONTAINS[cd] ${quote(word)}`);
  return tests.join(" AND ");
}

/** The runs of characters that every match holds. */
function wordsOf(pattern: string): string[] {
  return [...new Set(pattern.split(/.[?*]+|[ .+]/u))].filter((word) => word !== "");
}

/** Simple text has no backslash and no control character, so JSON's quoting is NSPredicate's. */
function quote(text: string): string {
  return JSON.stringify(text);
}
