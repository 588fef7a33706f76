import { gestures, type Point } from "../../driver/index.js";
import type { Run } from "../run.js";
import type { Scope } from "../scope.js";
import { centerOf, contains } from "../screen/geometry.js";
import { findKeyboard, isInKeyboard } from "../screen/reach.js";
import type { Screen } from "../screen/screen.js";
import { StepFailure } from "../step-failure.js";

const dragPoints = 30;
const dragMs = 100;

/** Not Return, Go or Search, which would also submit the form. */
const closingKeys = /^(done|hide keyboard|dismiss)$/i;

/** What a short drag may start on without pressing anything. */
const inertTypes = new Set([
  "Application",
  "Window",
  "Other",
  "StaticText",
  "ScrollView",
  "Table",
  "CollectionView",
  "WebView",
  "Cell",
]);

/** iOS has no command for this, so it tries what a person would, and checks. */
export async function hideKeyboard({ run }: Scope): Promise<void> {
  let screen = await run.observer.read();
  for (const findGesture of [pressClosingKey, dragContent]) {
    if (!findKeyboard(screen)) return;
    const gesture = findGesture(screen);
    if (gesture === undefined) continue;
    const alertText = await run.phone.alertText();
    if (alertText !== undefined) {
      throw new StepFailure(`The alert ${run.cite(alertText)} is open. Answer it first.`);
    }
    await run.phone.perform(gesture);
    screen = await waitForKeyboardToGo(run);
  }
  if (!findKeyboard(screen)) return;
  throw new StepFailure(
    "The keyboard stays. Use pressKey: Enter, or tap a text that does nothing, as the app allows.",
  );
}

function pressClosingKey(screen: Screen): gestures.Gesture | undefined {
  const key = screen
    .ofType("Button", "Key")
    .find((element) => closingKeys.test(element.node.label) && isInKeyboard(element, screen));
  return key && gestures.tap(centerOf(key.node.rect));
}

function dragContent(screen: Screen): gestures.Gesture | undefined {
  const top = findKeyboard(screen)?.node.rect.y ?? 0;
  const { x } = centerOf(screen.bounds);
  const controls = screen.elements.filter(({ node }) => !inertTypes.has(node.type));
  const start = [0.8, 0.7, 0.6, 0.5, 0.4, 0.3]
    .map((share): Point => ({ x, y: Math.floor(top * share) }))
    .find((point) => !controls.some(({ node }) => contains(node.rect, point)));
  return start && gestures.swipe(start, { x, y: start.y - dragPoints }, dragMs);
}

async function waitForKeyboardToGo({ pacer, observer, timings }: Run): Promise<Screen> {
  const deadline = performance.now() + timings.settleMs;
  const without = await pacer.poll(
    () => deadline,
    async () => {
      const screen = await observer.read();
      return findKeyboard(screen) ? undefined : screen;
    },
  );
  return without ?? observer.previous ?? observer.read();
}
