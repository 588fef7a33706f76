import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { scratchFolder } from "./rig/cleanup.js";
import { median, printTable, sample, timeMs } from "./rig/figures.js";
import { startAgent, startPhones, startServer, tapfleet } from "./rig/tapfleet.js";

export default async function cli() {
  const server = await startServer("SQLite");
  await startAgent(
    server,
    (await startPhones(10)).map((phone) => phone.url),
  );
  const env = { HOME: scratchFolder(), TAPFLEET_URL: server.url, TAPFLEET_TOKEN: server.token };
  const commands = {
    "node -e 0": [process.execPath, "-e", "0"],
    "tapfleet --help": [...tapfleet, "--help"],
    "tapfleet device list": [...tapfleet, "device", "list"],
  };
  const rows = [];
  for (const [name, [file, ...args]] of Object.entries(commands)) {
    const p50 = median(
      await sample(30, () => timeMs(() => promisify(execFile)(file, args, { env }))),
    );
    rows.push({ Command: name, "p50 ms": p50 });
  }
  printTable(
    "Start-up",
    rows.map((row) => ({ ...row, "÷ node": row["p50 ms"] / rows[0]["p50 ms"] })),
  );
}
