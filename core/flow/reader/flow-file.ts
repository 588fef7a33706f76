import { create } from "@bufbuild/protobuf";
import { parse } from "pathe";
import { type Subflow, SubflowSchema } from "../../../gen/tapfleet/v1/flow_pb.js";
import { invalid } from "../../error.js";
import { flowLimits } from "../limits.js";
import { type ReadingContext, readVariables } from "./command-reader.js";
import { readStep } from "./step.js";
import type { YamlValue } from "./yaml-value.js";

const headerKeys = ["appId", "name", "tags", "env", "onFlowStart", "onFlowComplete", "properties"];

/** A file that a step names. */
export interface FileReference {
  kind: "subflow" | "script" | "image";
  path: string;
  /** Of the step. */
  location: string;
}

/** One flow file, without the files that it names. */
export interface ParsedFlowFile {
  name: string;
  tags: string[];
  body: Subflow;
  references: FileReference[];
}

/** The files round the one that is being read. */
export interface Neighbours {
  /** Turns a path as a step wrote it into the path in the bundle. */
  resolve(written: string): string;
  exists(written: string): boolean;
}

export function readFlowFile(
  documents: YamlValue[],
  path: string,
  neighbours: Neighbours,
): ParsedFlowFile {
  const [header, commands] = splitDocuments(documents, path);
  const fields = header.openFields(headerKeys);
  const appId = fields.get("appId");
  if (appId === undefined) {
    throw header.problem(
      fields.get("url")
        ? "this flow is for a web browser. Give an appId, and open the page with openLink."
        : 'the header has no appId. Add one, such as "appId: com.example.app".',
    );
  }

  const references: FileReference[] = [];
  const refer = (kind: FileReference["kind"], written: string, location: string): string => {
    const reference = { kind, path: neighbours.resolve(written), location };
    references.push(reference);
    return reference.path;
  };
  let stepCount = 0;
  const context: ReadingContext = {
    readSteps: (list) =>
      (list?.list() ?? []).map((item) => {
        if (++stepCount <= flowLimits.steps) return readStep(item, context);
        throw item.problem(`the flow has over ${flowLimits.steps} steps. Split it.`);
      }),
    refer: (kind, written) => refer(kind, written.text(), written.location),
    referToImage(written) {
      const name = /\.png$/i.test(written.text()) ? written.text() : `${written.text()}.png`;
      return neighbours.exists(name) ? refer("image", name, written.location) : undefined;
    },
  };
  const body = create(SubflowSchema, {
    path,
    appId: appId.text(),
    env: readVariables(fields.get("env")),
    onStart: context.readSteps(fields.get("onFlowStart")),
    steps: context.readSteps(commands),
    onComplete: context.readSteps(fields.get("onFlowComplete")),
  });
  const name = fields.get("name");
  return {
    name: (name?.kind === "empty" ? "" : name?.text().trim()) || parse(path).name,
    tags: fields.get("tags")?.texts() ?? [],
    body,
    references,
  };
}

function splitDocuments(documents: YamlValue[], path: string): [YamlValue, YamlValue] {
  const [header, commands, extra] = documents;
  const layout = 'A flow is a header with an appId, then a line of "---", then a list of commands.';
  if (header === undefined) throw invalid(`${path}:1`, `the file is empty. ${layout}`);
  if (header.kind !== "map") throw header.problem(`the header is missing. ${layout}`);
  if (commands?.kind !== "list") {
    throw (commands ?? header).problem(`the list of commands is missing. ${layout}`);
  }
  if (extra) throw extra.problem('a flow has one list of commands. Remove the "---" above this.');
  return [header, commands];
}
