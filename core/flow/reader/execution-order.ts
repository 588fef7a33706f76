import { parse } from "pathe";
import type { Flow } from "../../../gen/tapfleet/v1/flow_pb.js";
import { quote } from "../excerpt.js";
import { nearestWord } from "../suggestion.js";
import type { YamlValue } from "./yaml-value.js";

/** Finds the flows that `flowsOrder` lists, by their name or else their file's. */
export function findOrderedFlows(order: readonly YamlValue[], flows: readonly Flow[]): Flow[] {
  const ordered = new Set<Flow>();
  for (const item of order) {
    const name = item.text();
    let matches = flows.filter((flow) => isSame(flow.name, name));
    if (matches.length === 0) {
      matches = flows.filter((flow) => isSame(parse(flow.path).name, name));
    }
    const [flow, other] = matches;
    if (flow === undefined) {
      const names = flows.map((each) => each.name);
      const nearest = nearestWord(name, names);
      const advice = nearest
        ? `Did you mean ${quote(nearest)}?`
        : "Use a flow's name, or its file's name without the ending.";
      throw item.problem(`no flow in the folder is named ${quote(name)}. ${advice}`);
    }
    if (other) {
      throw item.problem(
        `${flow.path} and ${other.path} are both named ${quote(name)}. Rename one.`,
      );
    }
    if (ordered.has(flow)) throw item.problem(`${quote(name)} is listed twice. Remove one.`);
    ordered.add(flow);
  }
  return [...ordered];
}

/** File names on macOS may spell an accent in two code points where an editor writes one. */
function isSame(one: string, other: string): boolean {
  return one.normalize() === other.normalize();
}
