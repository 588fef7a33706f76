import { tapStroke, touch } from "../../device/touch.js";
import { centerOf } from "../../screen/geometry.js";
import { type Element, flatten } from "../../screen/snapshot.js";
import { toList } from "../body.js";
import { wrappedError } from "../error.js";
import { type Route, type SessionCall, sessionRoute } from "../route.js";

const dismissTimeoutMs = 3000;

export const keyboardRoutes: Route[] = [
  sessionRoute("POST /wda/keys", "typing", ({ runner, body }) =>
    runner.type(toList(body.value, "componentsJoinedByString:").join("")),
  ),
  sessionRoute("POST /wda/keyboard/dismiss", "gesture", dismissKeyboard),
];

/** An iPhone keyboard has no key that hides it, so WDA can only try those that the client names. */
async function dismissKeyboard({ runner, device, session, body }: SessionCall): Promise<void> {
  const findKeyboard = (): Element | undefined =>
    flatten(runner.application(session).element).find(({ view }) => view.type === "Keyboard");
  const keyboard = findKeyboard();
  if (!keyboard) return;

  const names = toList(body.keyNames);
  for (const { view } of flatten(keyboard)) {
    if (!names.includes(view.id) && !names.includes(view.label)) continue;
    touch(device, [tapStroke(centerOf(view.rect))]);
    if (!findKeyboard()) return;
  }
  await runner.spend(dismissTimeoutMs);
  throw wrappedError(
    "invalid element state",
    "Did not know how to dismiss the keyboard. Try to dismiss it in the way supported by your application under test.",
  );
}
