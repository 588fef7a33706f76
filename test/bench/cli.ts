import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { printTable, timeEach } from "./rig/figures.js";
import { commandLine } from "./rig/interfaces.js";
import { startAgent, startPhones, startServer } from "./rig/tapfleet.js";

export default async function cli() {
  const server = await startServer("SQLite");
  await startAgent(
    server,
    (await startPhones(10)).map((phone) => phone.url),
  );
  const run = commandLine(server);
  const times = await timeEach(50, {
    "node -e 0": () => promisify(execFile)(process.execPath, ["-e", "0"], { env: {} }),
    "tapfleet --help": () => run("--help"),
    "tapfleet device list": () => run("device", "list"),
  });
  printTable(
    "Start-up",
    Object.entries(times).map(([name, ms]) => ({
      Command: name,
      "p50 ms": ms,
      "÷ node": ms / times["node -e 0"],
    })),
  );
}
