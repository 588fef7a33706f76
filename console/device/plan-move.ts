import { isOneCharacter } from "../../core/recording/key-taps.js";
import type { Move } from "../../core/recording/moves.js";
import type { Screen, ScreenElement } from "../../gen/tapfleet/v1/session_pb.js";
import { elementsAt, nameTap } from "./targets.js";

export interface Plan {
  /** What the phone gets. */
  sent: Move;
  /** What the flow gets, if anything. */
  recorded?: Move;
}

/** The phone gets the very point that was clicked; the flow gets what was there. */
export function planMove(screen: Screen | undefined, move: Move): Plan {
  if (move.kind !== "tap" || !("x" in move.on)) return { sent: move, recorded: move };
  const under = elementsAt(screen, move.on);

  // Only typing learns whether its field is secure. As taps, the keys would spell out a password.
  const key = under.find(({ type }) => type === "Key");
  const typing = key && typingOf(key);
  if (typing) return { sent: typing, recorded: typing };
  // Typed text has no need of these, and as steps they would cut a password into pieces.
  const changesLayout = key?.id === "more" || under.some(({ id }) => id === "shift");
  if (screen?.keyboardShown && changesLayout) return { sent: move };
  // A name such as "ampersand" would be saved as it is, where a point is not.
  if (key) return { sent: move, recorded: move };

  if (!screen?.alert) return { sent: move, recorded: { ...move, on: nameTap(screen, move.on) } };
  // Any other element at this point may lie beneath the alert.
  const { buttons } = screen.alert;
  const button = under.find(({ type, label }) => type === "Button" && buttons.includes(label));
  return { sent: move, recorded: button ? { kind: "answerAlert", button: button.label } : move };
}

function typingOf({ label, id }: ScreenElement): Move | undefined {
  const character = [label, id].find(isOneCharacter);
  if (character) return { kind: "type", text: character };
  const names = [label.toLowerCase(), id.toLowerCase()];
  if (names.includes("space")) return { kind: "type", text: " " };
  return names.includes("delete") ? { kind: "erase", characters: 1 } : undefined;
}
