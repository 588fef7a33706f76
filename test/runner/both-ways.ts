import { create } from "@bufbuild/protobuf";
import type { Driver, SourceNode } from "../../agent/driver/index.js";
import { Pacer } from "../../agent/runner/pacing.js";
import { glanceFor, provesAbsence, provesTarget } from "../../agent/runner/screen/glance.js";
import { select } from "../../agent/runner/screen/matching.js";
import { Observer } from "../../agent/runner/screen/observer.js";
import { compileQuery } from "../../agent/runner/screen/query.js";
import { reach } from "../../agent/runner/screen/reach.js";
import { type Screen, textsOf } from "../../agent/runner/screen/screen.js";
import { ElementSelectorSchema } from "../../gen/tapfleet/v1/flow_pb.js";

const asWritten = { expand: async (text: string) => text, read: undefined as never };

function selectorsOf(node: SourceNode): string[] {
  const texts = textsOf(node).map((text) => ({ text: text.replaceAll("\n", " ").toUpperCase() }));
  const ids = [node.id.split("/").at(-1), node.label].filter(Boolean).map((id) => ({ id }));
  const patterns = texts.slice(0, 1).flatMap(({ text }) => {
    const [head, tail] = [text.slice(0, 2), text.slice(2)];
    return [{ text: `${head}q?${tail}+` }, { text: `.*${tail}` }];
  });
  const own = [...texts, ...patterns, ...ids].map((selector) => JSON.stringify(selector));
  return [...own, ...node.children.slice(0, 25).flatMap(selectorsOf)];
}

/** Tries each text and id of the screen by a glance, and holds every answer against the page source. */
export async function compareBothWays(driver: Driver) {
  const { signal } = new AbortController();
  const pacer = new Pacer(signal);
  const observer = new Observer(driver.control({ signal }), pacer, 0);
  const whole = await observer.read();
  const answered = { visible: [] as string[], absent: [] as string[], target: [] as string[] };
  const disagreements: string[] = [];
  for (const written of new Set(selectorsOf(whole.root))) {
    const query = await compileQuery(create(ElementSelectorSchema, JSON.parse(written)), asWritten);
    const predicate = glanceFor(query);
    if (predicate === undefined) continue;
    const glance = await observer.glance(predicate);
    if (glance === undefined) throw new Error(`WDA refused ${predicate}`);
    const placeIn = async (screen: Screen) => {
      const [element] = await select(query, screen.elements, pacer);
      return element && JSON.stringify(reach(element, screen));
    };
    const [seen, truth] = [await placeIn(glance), await placeIn(whole)];
    const note = (claim: keyof typeof answered, isRight: boolean) => {
      answered[claim].push(written);
      if (!isRight) disagreements.push(`${claim} ${written}: ${seen}, not ${truth}`);
    };
    if (seen) note("visible", truth !== undefined);
    if (provesAbsence(query, glance)) note("absent", truth === undefined);
    if (await provesTarget(query, glance, pacer)) note("target", seen === truth);
  }
  return { ...answered, disagreements };
}
