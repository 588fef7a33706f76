import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { scratchFolder } from "../rig/cleanup.js";
import { timeEach, timeMs } from "../rig/figures.js";
import { flowRunner, type Step, yamlOf } from "../rig/flows.js";
import { commandLine, openConsole, startMcp } from "../rig/interfaces.js";
import type { Server } from "../rig/tapfleet.js";
import { startFleet } from "./hosts.js";

const launch: Step = { launchApp: "dev.tapfleet.counter" };
const look: Step = { assertVisible: { text: "Add one" } };
const reports = ["--junit", "report.xml", "--html", "report.html"];

async function timeRunPage(server: Server, shown: string) {
  const { runs } = await server.client.tasks.listRuns({ limit: 1 });
  const page = await openConsole(server);
  return timeEach(3, {
    "Console: the run's page, ms": async () => {
      await page.goto(`${server.url}/runs/${runs[0].id}`);
      await page.getByText(shown).first().waitFor({ state: "attached" });
    },
  });
}

export async function longFlow(length: number): Promise<Record<string, number>> {
  const { server, peaks } = await startFleet(1);
  const steps = [launch, ...Array(length - 2).fill(look), { assertVisible: { text: "Count: 0" } }];
  const folder = scratchFolder();
  writeFileSync(join(folder, "long.yaml"), yamlOf(steps));
  const cli = commandLine(server, folder);
  const figures = {
    ...(await timeEach(1, {
      "CLI: flow check, ms": () => cli("flow", "check", "long.yaml"),
      "gRPC: submit and watch, ms": await flowRunner(server, steps),
      "CLI: run, with both reports, ms": () => cli("run", "long.yaml", ...reports),
    })),
    ...(await timeRunPage(server, "Count: 0")),
  };
  const mcp = await startMcp(server, folder);
  await mcp("acquire_phone");
  const mcpMs = await timeMs(() => mcp("run_flow", { path: "long.yaml" }));
  return { ...figures, "MCP: run_flow, ms": mcpMs, ...peaks() };
}

export async function manyFlows(count: number): Promise<Record<string, number>> {
  const { server, peaks } = await startFleet(20);
  const folder = scratchFolder();
  for (let index = 0; index < count; index++)
    writeFileSync(join(folder, `flow-${index}.yaml`), yamlOf([launch, look]));
  const cli = commandLine(server);
  return {
    ...(await timeEach(1, {
      "CLI: flow check, ms": () => cli("flow", "check", folder),
      "CLI: run on 20 phones, with both reports, ms": () => cli("run", folder, ...reports),
    })),
    ...(await timeRunPage(server, "flow-0")),
    ...peaks(),
  };
}
