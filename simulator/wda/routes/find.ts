import { attributeReader } from "../../locators/attribute-lookup.js";
import { findElements } from "../../locators/find.js";
import { attributesOf } from "../../screen/attributes.js";
import { type Element, flatten } from "../../screen/snapshot.js";
import { type Body, optionalText, w3cElementKey } from "../body.js";
import { WdaError } from "../error.js";
import { type Route, type SessionCall, sessionRoute, targetOf } from "../route.js";
import type { Located } from "../runner.js";
import { textOf } from "./elements.js";
import { xmlOf } from "./screen.js";

export const findRoutes: Route[] = [
  sessionRoute("POST /element", "find", findOne),
  sessionRoute("POST /element/:uuid/element", "find", findOne),
  sessionRoute("POST /elements", "find", findAll),
  sessionRoute("POST /element/:uuid/elements", "find", findAll),
  sessionRoute("GET /element/active", "find", (call) =>
    firstOf(
      call,
      filter(call, (element) => element.focused),
    ),
  ),
  sessionRoute("GET /wda/element/:uuid/getVisibleCells", "find", (call) =>
    filter(call, ({ view, visible }) => view.type === "Cell" && visible).map((cell) =>
      reference(call, cell),
    ),
  ),
];

async function findOne(call: SessionCall): Promise<Body> {
  return firstOf(call, await search(call));
}

async function findAll(call: SessionCall): Promise<Body[]> {
  return (await search(call)).map((found) => reference(call, found));
}

async function search(call: SessionCall): Promise<Located[]> {
  const using = optionalText(call.body.using) ?? "(null)";
  if (using === "xpath") await call.runner.settle("animationCoolOffTimeout");
  const root = targetOf(call);
  const { process } = root;
  const scope = {
    root: root.element,
    idOf: (element: Element) => process.elementId(element.identity),
    xml: () => xmlOf(call.runner, root),
  };
  const found = findElements(scope, using, optionalText(call.body.value) ?? "");
  return found.map((element) => ({ process, element }));
}

function filter(call: SessionCall, test: (element: Element) => boolean): Located[] {
  const { process, element: root } = targetOf(call);
  return flatten(root).flatMap((element) => (test(element) ? { process, element } : []));
}

function firstOf(call: SessionCall, [first]: Located[]): Body {
  if (first) return reference(call, first);
  const [using, value] = [call.body.using, call.body.value].map((v) => optionalText(v) ?? "(null)");
  throw new WdaError(
    "no such element",
    `unable to find an element using '${using}', value '${value}'`,
  );
}

function reference({ runner, session }: SessionCall, { process, element }: Located): Body {
  const id = session.cacheElement(process, element);
  const reply: Body = { ELEMENT: id, [w3cElementKey]: id };
  if (runner.settings.shouldUseCompactResponses) return reply;

  const { type, label, rect, enabled, visible, selected } = attributesOf(element);
  const text = textOf(element);
  const fields: Body = {
    type,
    name: type,
    label,
    text,
    rect,
    enabled,
    displayed: visible,
    selected,
  };
  for (const field of runner.settings.elementResponseAttributes.split(",")) {
    const attribute = /^attribute\/(.+)/.exec(field)?.[1];
    if (attribute) reply[field] = attributeReader(attribute)(element, () => id);
    else if (Object.hasOwn(fields, field)) reply[field] = fields[field];
  }
  return reply;
}
