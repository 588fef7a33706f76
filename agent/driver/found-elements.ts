import { z } from "zod";
import { convertNode, type SourceNode } from "./page-source.js";

const typePrefix = "XCUIElementType";

/** The page source gives a placeholder for these alone. */
const inputTypes = ["TextField", "SecureTextField", "SearchField", "TextView"];

const text = z.string().nullable();

const foundShape = z.object({
  type: z.string(),
  label: text,
  rect: z.object({ x: z.number(), y: z.number(), width: z.number(), height: z.number() }),
  enabled: z.coerce.boolean(),
  displayed: z.coerce.boolean(),
  "attribute/name": text,
  "attribute/value": text,
  "attribute/placeholderValue": text,
  "attribute/traits": text,
  "attribute/focused": z.coerce.boolean(),
});

/** WDA's settings for what a find says of each element: only its id, or all that a node holds. */
export const findSettings = {
  plain: { shouldUseCompactResponses: true, elementResponseAttributes: "type,label" },
  described: {
    shouldUseCompactResponses: false,
    elementResponseAttributes: Object.keys(foundShape.shape).join(),
  },
};

export const foundElementsShape: z.ZodType<SourceNode[]> = z.array(foundShape.transform(toNode));

/** WDA's name is the id, or else the label. So an id that equals the label is lost. */
function toNode(found: z.infer<typeof foundShape>): SourceNode {
  const type = found.type.slice(typePrefix.length);
  const name = found["attribute/name"];
  return convertNode({
    type,
    rect: found.rect,
    rawIdentifier: name === found.label ? null : name,
    label: found.label,
    value: found["attribute/value"],
    placeholderValue: inputTypes.includes(type) ? found["attribute/placeholderValue"] : null,
    traits: found["attribute/traits"],
    isVisible: found.displayed ? "1" : "0",
    isEnabled: found.enabled ? "1" : "0",
    isFocused: found["attribute/focused"] ? "1" : "0",
  });
}
