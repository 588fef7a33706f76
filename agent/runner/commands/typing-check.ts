import { TapfleetError } from "../../../core/error.js";
import type { SourceNode } from "../../driver/index.js";
import type { Run } from "../run.js";
import { fieldTypes } from "../screen/reach.js";
import type { Screen } from "../screen/screen.js";

const readableTypes = fieldTypes.filter((type) => type !== "SecureTextField");

/** A field that refuses one character of a kind refuses them all. */
const kinds = [/\p{Ll}/u, /\p{Lu}/u, /\p{Lo}/u, /\p{Nd}/u];

const minLength = 3;

/**
 * WDA reports success for typing that lost a character, so the field is read back. Apps also change
 * what is typed on purpose, so this objects only to what no filter, mask or length limit explains.
 */
export async function checkTyping(text: string, { observer }: Run): Promise<void> {
  const before = observer.latest;
  // Return and Tab move on, and a flow that has needed no tree so far may be on a screen with none.
  if (text.length < minLength || /\p{Cc}/u.test(text)) return;
  if (!before || before.ofType(...readableTypes).length === 0) return;

  // Every glance takes in the fields. Two readings of one kind also agree on their ids.
  const glance = before.isWhole ? undefined : await observer.glance();
  const [field, ...others] = changedFields(before, glance ?? (await observer.read()));
  if (!field || others.length > 0 || !readableTypes.includes(field.now.type)) return;
  const [was, now] = [contentOf(field.was), contentOf(field.now)];
  if (now.includes(text)) return;
  const lost = countLost(text, now.startsWith(was) ? now.slice(was.length) : now);
  if (lost === 0) return;
  // The text may be a secret, and a copy with a gap in it would slip past the masking.
  throw new TapfleetError(
    "data_loss",
    `The phone dropped ${lost} of the ${Array.from(text).length} characters that were typed. Run the flow again, or type it in shorter pieces.`,
  );
}

/** The source does not say which field has the keyboard, but only that one should have changed. */
function changedFields(before: Screen, after: Screen): { was: SourceNode; now: SourceNode }[] {
  const fieldsOf = (screen: Screen): SourceNode[] =>
    screen.ofType(...fieldTypes).map(({ node }) => node);
  const [earlier, later] = [fieldsOf(before), fieldsOf(after)];
  const pairs = later.flatMap((now, index) => {
    const was = earlier[index];
    return was?.type === now.type && was.id === now.id ? [{ was, now }] : [];
  });
  if (pairs.length < later.length) return [];
  return pairs.filter(({ was, now }) => was.value !== now.value);
}

/** WDA gives an empty field's placeholder as its value. */
function contentOf({ value, placeholder }: SourceNode): string {
  return value === placeholder ? "" : value;
}

/** How many characters went missing, if `arrived` is `typed` with gaps that only a fault explains. */
export function countLost(typed: string, arrived: string): number {
  // A length limit cuts off the end, and a number field its leading zeros.
  if (typed.startsWith(arrived) || typed.replace(/^0+/, "").startsWith(arrived)) return 0;
  const kept = Array.from(arrived);
  const lost: string[] = [];
  let matched = 0;
  for (const character of typed) {
    if (character === kept[matched]) matched++;
    else if (matched < kept.length) lost.push(character);
  }
  if (matched < kept.length || lost.length > kept.length / 2) return 0;
  const accepted = kinds.filter((kind) => kind.test(arrived));
  // A filter for ASCII would drop an accented letter and keep the plain ones.
  const isAscii = (text: string): boolean => /^\p{ASCII}*$/u.test(text);
  const isUnexplained = (character: string): boolean =>
    accepted.some((kind) => kind.test(character)) && (isAscii(character) || !isAscii(arrived));
  return lost.every(isUnexplained) ? lost.length : 0;
}
