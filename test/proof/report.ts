import { mkdtemp, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { faultRun, type RunOptions } from "./fault-run.js";
import { faults } from "./faults.js";

export const builtProduct = fileURLToPath(new URL("../../dist", import.meta.url));

/** Each kind of fault once. */
export const shortRun = {
  hosts: 2,
  faults: Object.keys(faults).length,
  tasks: 80,
  longestFaultMs: 1500,
};

/** Prints the seed and the figures, keeps the logs of a run that went wrong, and gives its violations. */
export async function reportedRun(options: RunOptions) {
  console.log(`Fault run on ${options.database} with seed ${options.seed}`);
  const { violations, figures, logs } = await faultRun(options);
  console.log({ ...figures, violations: violations.length });
  if (violations.length > 0) {
    const folder = await mkdtemp(join(tmpdir(), "tapfleet-proof-logs-"));
    for (const [index, log] of logs.entries()) await writeFile(join(folder, `${index}.log`), log);
    console.log(`${violations.slice(0, 20).join("\n")}\nServers' and agents' logs: ${folder}`);
  }
  return violations;
}
