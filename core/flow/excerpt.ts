import { plainText } from "../plain-text.js";

/** Cuts text to a length, never in the middle of a surrogate pair. */
export function shorten(text: string, maxCharacters: number): string {
  if (text.length <= maxCharacters) return text;
  return `${text.slice(0, maxCharacters - 1).replace(/[\ud800-\udbff]$/, "")}…`;
}

/** Someone else's text, short and in quotes, for use inside a message. */
export function quote(text: string): string {
  return `"${plainText(shorten(text, 80))}"`;
}
