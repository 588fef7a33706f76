import type { FlowVariable, Step } from "../../../../gen/tapfleet/v1/flow_pb.js";
import { type CommandReaders, type ReadingContext, readVariables } from "../command-reader.js";
import { readCondition } from "../selector.js";
import type { Fields } from "../yaml-value.js";

function readBody(
  fields: Fields,
  context: ReadingContext,
): { file: string | undefined; steps: Step[]; env: FlowVariable[] } {
  const file = fields.get("file");
  return {
    file: file && context.refer("subflow", file),
    steps: context.readSteps(fields.get("commands")),
    env: readVariables(fields.get("env")),
  };
}

export const controlCommands: CommandReaders = {
  runFlow: {
    keys: ["file", "commands", "env", "when"],
    shorthand: "file",
    read: (fields, context) => ({
      case: "runFlow",
      value: { ...readBody(fields, context), when: readCondition(fields.get("when")) },
    }),
  },
  retry: {
    keys: ["file", "commands", "env", "maxRetries"],
    read: (fields, context) => ({
      case: "retry",
      value: { ...readBody(fields, context), maxRetries: fields.get("maxRetries")?.text() },
    }),
  },
  repeat: {
    keys: ["commands", "times", "while"],
    read: (fields, context) => ({
      case: "repeat",
      value: {
        steps: context.readSteps(fields.required("commands")),
        times: fields.get("times")?.text(),
        while: readCondition(fields.get("while")),
      },
    }),
  },
  runScript: {
    keys: ["file", "env", "when"],
    shorthand: "file",
    read: (fields, context) => ({
      case: "runScript",
      value: {
        file: context.refer("script", fields.required("file")),
        env: readVariables(fields.get("env")),
        when: readCondition(fields.get("when")),
      },
    }),
  },
  evalScript: {
    keys: ["script"],
    shorthand: "script",
    read: (fields) => ({ case: "evalScript", value: { script: fields.required("script").text() } }),
  },
};
