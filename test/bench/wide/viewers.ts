import { setTimeout as sleep } from "node:timers/promises";
import { createTapfleetClient } from "../../../dist/client/index.js";
import { defer } from "../rig/cleanup.js";
import { median } from "../rig/figures.js";
import { cpuMsOf, memoryMiBOf, until } from "../rig/processes.js";
import { startCabledFleet } from "./hosts.js";

const watchMs = 5000;

/** Each viewer has its own connection, and watches the one phone's video. */
export async function viewers(count: number): Promise<Record<string, number>> {
  const { server, agent } = await startCabledFleet();

  const stop = new AbortController();
  const frames: number[] = Array(count).fill(0);
  const firstFrameMs: number[] = [];
  const watching = frames.map(async (_, index) => {
    const client = createTapfleetClient(server);
    defer(() => client.close());
    const startedAt = performance.now();
    for await (const { frame } of client.sessions.watchScreen({ device: "phone-0" })) {
      if (stop.signal.aborted) return;
      if (frame && frames[index]++ === 0) firstFrameMs.push(performance.now() - startedAt);
    }
  });
  await until("every viewer to have a frame", () => firstFrameMs.length === count);

  const before = {
    frames: [...frames],
    server: cpuMsOf(server.program.pid),
    agent: cpuMsOf(agent.pid),
  };
  await sleep(watchMs);
  const seen = frames.map((total, index) => total - before.frames[index]);
  const figures = {
    "To the first frame, p50 ms": median(firstFrameMs),
    "Frames a second, slowest viewer": (1000 * Math.min(...seen)) / watchMs,
    "Server's cores": (cpuMsOf(server.program.pid) - before.server) / watchMs,
    "Agent's cores": (cpuMsOf(agent.pid) - before.agent) / watchMs,
    "Server's peak memory, MiB": memoryMiBOf(server.program.pid).peak,
  };
  stop.abort();
  await Promise.all(watching);
  return figures;
}
