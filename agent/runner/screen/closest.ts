import { distance } from "fastest-levenshtein";
import { quote } from "../../../core/flow/excerpt.js";
import type { Masker } from "../masking.js";
import type { Pacer } from "../pacing.js";
import { nodeTestsOf } from "./matching.js";
import type { Query } from "./query.js";
import { findKeyboard } from "./reach.js";
import { type Screen, textsOf } from "./screen.js";

const suggestions = 3;
const comparedCharacters = 100;

/** Says what is on screen in place of what a query wanted. */
export async function explainMiss(
  query: Query,
  screen: Screen,
  { masker, pacer }: { masker: Masker; pacer: Pacer },
): Promise<string> {
  const sentences = ["No element on screen matches."];
  const tests = nodeTestsOf(query);
  for (const node of tests.length > 0 ? screen.hidden : []) {
    if (pacer.isDue) await pacer.breathe();
    if (!tests.every((test) => test(node))) continue;
    const cover = findKeyboard(screen) ? "the keyboard or another view" : "another view";
    sentences.push(`One that does is off screen, or under ${cover}.`);
    break;
  }

  const wanted = query.text ?? query.id;
  const kind = query.text || !query.id ? "texts" : "ids";
  const nodes = screen.elements.filter(({ node }) => node.type !== "Key").map(({ node }) => node);
  const candidates = nodes.flatMap((node) => (kind === "ids" ? node.id || [] : textsOf(node)));
  const closest = rank(wanted?.source ?? "", new Set(candidates))
    .slice(0, suggestions)
    .map((text) => quote(masker.hideValues(text)));
  if (closest.length > 0) sentences.push(`The closest ${kind} are ${closest.join(", ")}.`);
  return sentences.join(" ");
}

function rank(wanted: string, candidates: Iterable<string>): string[] {
  const fold = (text: string): string => text.slice(0, comparedCharacters).toLowerCase();
  const target = fold(wanted.replaceAll(".*", ""));
  const scored = [...candidates].map((text) => {
    const folded = fold(text);
    const score = distance(target, folded) / Math.max(target.length, folded.length);
    // The commonest mistake is to give only a part of the text.
    return { text, score: folded.includes(target) ? score / 4 : score };
  });
  return scored.sort((one, other) => one.score - other.score).map(({ text }) => text);
}
