import { loadSuite } from "../../../dist/client/flows/index.js";
import { timeMs } from "../rig/figures.js";
import { runToEnd, yamlOf } from "../rig/flows.js";
import { compileFlow, startAgentWith, startServer } from "../rig/tapfleet.js";
import type { Flow } from "./files.js";
import type { System } from "./measure.js";
import type { Phone } from "./phones.js";

/** The time is from the submit to the result, through a server and an agent with default settings. */
async function start(phones: Phone[], flows: Flow[]) {
  const server = await startServer("PostgreSQL");
  await startAgentWith(
    server,
    phones.map((phone) => phone.address),
  );
  const compiled = new Map<Flow, Awaited<ReturnType<typeof compileFlow>>>();
  for (const flow of flows) compiled.set(flow, (await loadSuite([flow.path])).flows);
  const selectorOf = (phone: Phone) => ({ device: `phone-${phone.index}` });

  // A first task opens the phone's WDA session, which is left out of the peers' times too.
  const warmUp = await compileFlow(yamlOf([{ launchApp: "dev.tapfleet.counter" }]));
  await Promise.all(
    phones.map((phone) => runToEnd(server, { flows: warmUp, selector: selectorOf(phone) })),
  );
  const run = (phone: Phone, flow: Flow) =>
    timeMs(() => runToEnd(server, { flows: compiled.get(flow), selector: selectorOf(phone) }));
  // The agent resets a phone between runs, as no peer does. A run that came sooner would wait for that.
  return [{ run, rest: (phone: Phone) => phone.untilReset() }];
}

// Pictures cost the simulator and the agent processor time, so these run fewer phones than the peers.
export const withVideo: System = { phones: { count: 12, perProcess: 3, hasVideo: true }, start };
export const withoutVideo: System = { phones: { count: 16, perProcess: 4 }, start };
