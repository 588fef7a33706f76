import { parsePredicate } from "../../locators/predicate.js";
import { centerOf, translate } from "../../screen/geometry.js";
import { type Element, flatten, lineage } from "../../screen/snapshot.js";
import { optionalText, toNumber } from "../body.js";
import { WdaError, wrappedError } from "../error.js";
import { type Route, type SessionCall, sessionRoute, targetOf } from "../route.js";
import type { Located } from "../runner.js";
import { directions, dragStroke, play } from "./gestures.js";

export const scrollRoutes: Route[] = [
  sessionRoute("POST /wda/scroll", "gesture", scroll),
  sessionRoute("POST /wda/element/:uuid/scroll", "gesture", scroll),
  sessionRoute("POST /wda/element/:uuid/scrollTo", "gesture", (call) =>
    reveal(call, targetOf(call)),
  ),
];

/** Which argument is present decides what kind of scroll it is. */
async function scroll(call: SessionCall): Promise<void> {
  const target = targetOf(call);
  const name = optionalText(call.body.name);
  const direction = optionalText(call.body.direction);
  const predicate = optionalText(call.body.predicateString);

  if (name !== undefined) {
    const isNamed = ({ view }: Element): boolean => view.id === name || view.label === name;
    reveal(call, lastMatch(target, isNamed, `'${name}' identifier`));
  } else if (direction !== undefined) {
    await scrollBy(call, target.element, direction);
  } else if (predicate !== undefined) {
    const test = parsePredicate(predicate, ({ identity }) => target.process.elementId(identity));
    reveal(call, lastMatch(target, test, `'${predicate}' predicate`));
  } else if (call.body.toVisible !== undefined) {
    reveal(call, target);
  } else {
    throw new WdaError("invalid argument", "Unsupported scroll type");
  }
}

/** The direction is where the view goes, so the finger goes the other way. */
async function scrollBy(call: SessionCall, { view }: Element, name: string): Promise<void> {
  const direction = directions.get(name);
  if (!direction) return;
  const share = toNumber(call.body.distance ?? 1);
  const from = centerOf(view.rect);
  const to = translate(from, {
    x: -direction.x * share * view.rect.width,
    y: -direction.y * share * view.rect.height,
  });
  await play(call, [dragStroke(from, to)]);
}

function lastMatch(under: Located, test: (element: Element) => boolean, what: string): Located {
  const element = flatten(under.element).slice(1).findLast(test);
  if (!element) throw new WdaError("no such element", `${what} didn't match any elements`);
  return { process: under.process, element };
}

function reveal(call: SessionCall, target: Located): void {
  if (target.element.visible || scrollIntoView(call, target).element.visible) return;
  throw wrappedError(
    "invalid element state",
    "Failed to perform scroll with visible cell due to max scroll count reached",
  );
}

/** Moves an element toward the middle of what scrolls it, and looks at it again. */
export function scrollIntoView({ runner, session }: SessionCall, target: Located): Located {
  const { process, element } = target;
  const scroller = lineage(element.parent).find(({ view }) => view.onDrag?.y);
  // Under an alert nothing is visible, and nothing scrolls.
  if (scroller?.visible) {
    scroller.view.onDrag?.y?.(centerOf(scroller.view.rect).y - centerOf(element.view.rect).y);
  }
  return runner.locate(session, session.cacheElement(process, element));
}
