import type { CommandReader, CommandReaders } from "../command-reader.js";
import { readSelector, selectorFrom, selectorKeys } from "../selector.js";

function assertElement(state: "visible" | "notVisible"): CommandReader {
  return {
    keys: selectorKeys,
    shorthand: "text",
    read: (fields) => ({ case: "assert", value: { condition: { [state]: selectorFrom(fields) } } }),
  };
}

export const assertionCommands: CommandReaders = {
  assertVisible: assertElement("visible"),
  assertNotVisible: assertElement("notVisible"),
  assertTrue: {
    keys: ["condition"],
    shorthand: "condition",
    read: (fields) => ({
      case: "assert",
      value: { condition: { script: fields.required("condition").text() } },
    }),
  },
  extendedWaitUntil: {
    keys: ["visible", "notVisible", "timeout"],
    read(fields) {
      const notVisible = fields.get("notVisible");
      const visible = notVisible ? fields.get("visible") : fields.required("visible");
      return {
        case: "assert",
        value: {
          condition: { visible: readSelector(visible), notVisible: readSelector(notVisible) },
          timeoutMs: fields.get("timeout")?.text(),
        },
      };
    },
  },
  waitForAnimationToEnd: {
    keys: ["timeout"],
    read: (fields) => ({
      case: "waitForAnimation",
      value: { timeoutMs: fields.get("timeout")?.text() },
    }),
  },
  assertScreenshot: {
    keys: ["path", "cropOn", "thresholdPercentage"],
    shorthand: "path",
    read(fields, context) {
      const file = context.referToImage(fields.required("path"));
      if (file === undefined) return { case: "unsupported", value: { name: "assertScreenshot" } };
      return {
        case: "assertScreenshot",
        value: {
          file,
          cropOn: readSelector(fields.get("cropOn")),
          thresholdPercentage: fields.get("thresholdPercentage")?.text(),
        },
      };
    },
  },
  takeScreenshot: {
    keys: ["path", "cropOn"],
    shorthand: "path",
    read: (fields) => ({
      case: "takeScreenshot",
      value: { name: fields.get("path")?.text(), cropOn: readSelector(fields.get("cropOn")) },
    }),
  },
};
