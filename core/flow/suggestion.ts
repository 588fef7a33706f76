import { distance } from "fastest-levenshtein";

/** The known word that `word` is probably a misspelling of. */
export function nearestWord(word: string, known: Iterable<string>): string | undefined {
  const typed = word.toLowerCase();
  let nearest: string | undefined;
  let fewestSlips = Infinity;
  for (const candidate of known) {
    const allowedSlips = candidate.length <= 5 ? 1 : candidate.length <= 12 ? 2 : 3;
    if (Math.abs(candidate.length - typed.length) > allowedSlips) continue;
    const slips = countSlips(typed, candidate.toLowerCase());
    if (slips <= allowedSlips && slips < fewestSlips) {
      nearest = candidate;
      fewestSlips = slips;
    }
  }
  return nearest;
}

/** Offers the nearest known word, or all of them when none is near. */
export function suggestion(word: string, known: readonly string[]): string {
  const nearest = nearestWord(word, known);
  return nearest === undefined ? `Use one of: ${known.join(", ")}.` : `Did you mean "${nearest}"?`;
}

function countSlips(typed: string, wanted: string): number {
  const edits = distance(typed, wanted);
  // Two swapped letters are two edits, but one slip of the hand.
  return edits === 2 && sortLetters(typed) === sortLetters(wanted) ? 1 : edits;
}

function sortLetters(word: string): string {
  return word.split("").sort().join("");
}
