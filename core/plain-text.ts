// Control characters drive a terminal, and direction overrides reorder what follows them.
// oxlint-disable-next-line no-control-regex
const unsafe = /[\u0000-\u001f\u007f-\u009f\u2028\u2029\u202a-\u202e\u2066-\u2069]/g;

const shortForms: Record<string, string> = { "\n": "\\n", "\r": "\\r", "\t": "\\t" };

/** Makes someone else's text safe to print on one line, by writing such characters as escapes. */
export function plainText(text: string): string {
  return text.replace(
    unsafe,
    (character) =>
      shortForms[character] ?? `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}
