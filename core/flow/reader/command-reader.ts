import { create, type MessageInitShape } from "@bufbuild/protobuf";
import {
  type FlowVariable,
  FlowVariableSchema,
  type Step,
  type StepSchema,
} from "../../../gen/tapfleet/v1/flow_pb.js";
import type { Fields, YamlValue } from "./yaml-value.js";

export type Command = NonNullable<MessageInitShape<typeof StepSchema>["command"]>;

/** What a command that holds steps, or names a file, needs from the file being read. */
export interface ReadingContext {
  readSteps(list: YamlValue | undefined): Step[];
  /** Notes that a file has to be bundled, and gives its path in the bundle. */
  refer(kind: "subflow" | "script", path: YamlValue): string;
  /** The same for a reference screenshot, if there is such a file. */
  referToImage(path: YamlValue): string | undefined;
}

/** How one Maestro command is written. */
export interface CommandReader {
  /** Beside `label` and `optional`, which every command takes. */
  keys: readonly string[];
  /** The key that `command: value` sets. */
  shorthand?: string;
  read(fields: Fields, context: ReadingContext): Command;
}

export type CommandReaders = Record<string, CommandReader>;

export function withoutArguments(command: () => Command): CommandReader {
  return { keys: [], read: command };
}

export function readVariables(map: YamlValue | undefined): FlowVariable[] {
  return (map?.entries() ?? []).map((entry) =>
    create(FlowVariableSchema, { name: entry.name, value: entry.text() }),
  );
}
