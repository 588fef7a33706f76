import { create } from "@bufbuild/protobuf";
import {
  type ElementSelector,
  ElementSelectorSchema,
  ElementTrait,
  type StepCondition,
  StepConditionSchema,
} from "../../../gen/tapfleet/v1/flow_pb.js";
import { quote } from "../excerpt.js";
import type { Fields, YamlValue } from "./yaml-value.js";

export const matchingKeys = [
  "text",
  "id",
  "index",
  "enabled",
  "selected",
  "checked",
  "focused",
  "width",
  "height",
  "tolerance",
  "traits",
  "below",
  "above",
  "leftOf",
  "rightOf",
  "childOf",
  "containsChild",
  "containsDescendants",
  "css",
];

/** Maestro lets any selector carry the waiting options of a tap, where they have no effect. */
export const selectorKeys = [
  ...matchingKeys,
  "retryTapIfNoChange",
  "waitUntilVisible",
  "waitToSettleTimeoutMs",
];

export const stepKeys = ["label", "optional"];

const traits = new Map([
  ["text", ElementTrait.TEXT],
  ["square", ElementTrait.SQUARE],
  ["long-text", ElementTrait.LONG_TEXT],
]);

export function selectorFrom(fields: Fields): ElementSelector {
  const css = fields.get("css");
  if (css) throw css.problem("css selects in a web browser, not on a phone. Use text or id.");
  return create(ElementSelectorSchema, {
    text: fields.get("text")?.text(),
    id: fields.get("id")?.text(),
    index: fields.get("index")?.text(),
    enabled: fields.get("enabled")?.flag(),
    selected: fields.get("selected")?.flag(),
    checked: fields.get("checked")?.flag(),
    focused: fields.get("focused")?.flag(),
    width: fields.get("width")?.number(),
    height: fields.get("height")?.number(),
    tolerance: fields.get("tolerance")?.number(),
    traits: readTraits(fields.get("traits")),
    below: readSelector(fields.get("below")),
    above: readSelector(fields.get("above")),
    leftOf: readSelector(fields.get("leftOf")),
    rightOf: readSelector(fields.get("rightOf")),
    childOf: readSelector(fields.get("childOf")),
    containsChild: readSelector(fields.get("containsChild")),
    containsDescendants: fields
      .get("containsDescendants")
      ?.list()
      .flatMap((item) => readSelector(item) ?? []),
  });
}

export function readSelector(value: YamlValue | undefined): ElementSelector | undefined {
  return value && selectorFrom(value.fields([...selectorKeys, ...stepKeys], "text"));
}

export function readCondition(value: YamlValue | undefined): StepCondition | undefined {
  if (value === undefined) return undefined;
  const fields = value.fields(["visible", "notVisible", "platform", "true", ...stepKeys]);
  return create(StepConditionSchema, {
    visible: readSelector(fields.get("visible")),
    notVisible: readSelector(fields.get("notVisible")),
    platform: fields.get("platform")?.text(),
    script: fields.get("true")?.text(),
  });
}

function readTraits(value: YamlValue | undefined): ElementTrait[] {
  if (value === undefined) return [];
  const names = value.texts().flatMap((text) => text.split(/[\s,]+/).filter(Boolean));
  return names.map((name) => {
    const trait = traits.get(name.toLowerCase().replace("_", "-"));
    if (trait !== undefined) return trait;
    throw value.problem(`there is no trait ${quote(name)}. Use text, square or long-text.`);
  });
}
