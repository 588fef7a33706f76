import { readFile } from "node:fs/promises";
import type { Command } from "commander";
import { type TapfleetError, invalid, messageOf } from "../../core/error.js";
import {
  type LatencyName,
  PageSourceError,
  type SimulatedPhone,
  latencyModels,
  startSimulatedPhone,
} from "../../simulator/index.js";
import { wholeNumber } from "../options.js";
import { stopSignals, whenAborted } from "../signals.js";

export interface SimulatorOptions {
  /** The first phone's port; the others follow it. With 0, each takes any free port. */
  port: number;
  count: number;
  /** The path of a captured page source for every phone to show. */
  screen?: string;
  latency?: string;
}

const highestPort = 65535;
const maxCount = 1000;

export function define(command: Command): void {
  command
    .option(
      "--port <port>",
      "the first phone's port; 0 takes any free ones",
      wholeNumber("--port"),
      8100,
    )
    .option("--count <count>", "how many phones", wholeNumber("--count"), 1)
    .option("--screen <file>", "a captured page source for the phones to show")
    .option("--latency <model>", Object.keys(latencyModels).join(" or "), "none")
    .action(runSimulator);
}

/** Runs simulated phones until the process is told to stop. */
export async function runSimulator(options: SimulatorOptions): Promise<void> {
  const { port, count, screen } = options;
  checkPorts(port, count);
  const latency = parseLatency(options.latency ?? "none");
  const screenXml = screen === undefined ? undefined : await readScreen(screen);

  const phones: SimulatedPhone[] = [];
  try {
    for (let index = 0; index < count; index++) {
      const ownPort = port === 0 ? 0 : port + index;
      const phone = await startSimulatedPhone({ port: ownPort, latency, screenXml }).catch(
        (error: unknown) => Promise.reject(explain(error, ownPort, screen)),
      );
      phones.push(phone);
    }
    // Listening first, so that whoever has read the addresses can already stop us cleanly.
    const stopped = whenAborted(stopSignals().first);
    for (const { url, model, iosVersion } of phones) {
      process.stdout.write(`${url}  ${model}, iOS ${iosVersion}\n`);
    }
    await stopped;
  } finally {
    await Promise.all(phones.map((phone) => phone.close()));
  }
}

function checkPorts(port: number, count: number): void {
  if (!Number.isInteger(count) || count < 1 || count > maxCount) {
    throw invalid("--count", `must be a whole number from 1 to ${maxCount}`);
  }
  const highestFirstPort = highestPort - count + 1;
  if (!Number.isInteger(port) || port < 0 || port > highestFirstPort) {
    throw invalid("--port", `must be from 1 to ${highestFirstPort}, or 0 for any free port`);
  }
}

function parseLatency(name: string): LatencyName {
  const names = Object.keys(latencyModels) as LatencyName[];
  const latency = names.find((known) => known === name);
  if (!latency) throw invalid("--latency", `"${name}" is unknown; use ${names.join(" or ")}`);
  return latency;
}

async function readScreen(path: string): Promise<string> {
  try {
    return await readFile(path, "utf8");
  } catch (error) {
    throw invalid("--screen", `cannot read ${path} (${messageOf(error)}); check the path`);
  }
}

function explain(error: unknown, port: number, screen: string | undefined): TapfleetError {
  if (error instanceof PageSourceError) {
    const remedy = "give it the XML that WDA's /source or Appium's page source returns";
    return invalid("--screen", `cannot show ${screen}: ${error.message}; ${remedy}`);
  }
  const isTaken = error instanceof Error && "code" in error && error.code === "EADDRINUSE";
  const problem = isTaken ? "is in use" : `cannot be opened (${messageOf(error)})`;
  return invalid("--port", `port ${port} ${problem}; choose another, or 0 for any free port`);
}
