import { stringify } from "yaml";
import { formsOf, type Move } from "../../core/recording/moves.js";
import { Recording, type SavedFlow } from "../../core/recording/recording.js";

/** A move that worked. */
export interface Made {
  move: Move;
  /** It typed into a secure field. */
  isSecret: boolean;
}

/** Typing and its corrections come to one step, so that a password is one variable. */
export function withMove(made: Made[], next: Made): Made[] {
  const [last, { move }] = [made.at(-1), next];
  if (last?.move.kind !== "type") return [...made, next];
  const typed = Array.from(last.move.text);
  const retyped = (text: string): Made[] => {
    const merged: Made = { move: { kind: "type", text }, isSecret: last.isSecret || next.isSecret };
    return [...made.slice(0, -1), ...(text ? [merged] : [])];
  };
  if (move.kind === "type") return retyped(last.move.text + move.text);
  if (move.kind === "erase" && move.characters <= typed.length) {
    return retyped(typed.slice(0, -move.characters).join(""));
  }
  return [...made, next];
}

/** On one line, as a flow would have it. */
export function stepText({ move, isSecret }: Made): string {
  if (isSecret) return "inputText: ••••••••";
  const style = { collectionStyle: "flow", lineWidth: 0, blockQuote: false } as const;
  const [[command, value] = []] = Object.entries(formsOf(move).written);
  return `${command}: ${stringify(value, style).trim()}`;
}

export function saveFlow(made: Made[], name: string): SavedFlow {
  const recording = new Recording();
  for (const { move, isSecret } of made) recording.add(move, isSecret);
  return recording.save({ name });
}
