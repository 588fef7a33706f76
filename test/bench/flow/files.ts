import { readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";
import { type EndState, endStateShape } from "./end-state.js";
import { rehearse } from "./rehearsal.js";
import { readSteps, type ScriptStep } from "./steps.js";

export interface Flow {
  name: string;
  path: string;
  /** The same steps, for the Appium script and the floor. */
  script: ScriptStep[];
  end: EndState;
}

const folder = fileURLToPath(new URL("../flows", import.meta.url));

/** Each `NAME.yaml` has a `NAME.json` with its end state. `BENCH_FLOWS=pay` keeps those whose names hold that. */
export async function readFlows(): Promise<Flow[]> {
  const names = readdirSync(folder)
    .filter((file) => file.endsWith(".yaml"))
    .map((file) => basename(file, ".yaml"))
    .filter((name) => name.includes(process.env["BENCH_FLOWS"] ?? ""));
  if (names.length === 0) throw new Error(`BENCH_FLOWS matches no flow in ${folder}`);
  const flows = [];
  for (const name of names) {
    const path = join(folder, `${name}.yaml`);
    const end = endStateShape.parse(JSON.parse(readFileSync(join(folder, `${name}.json`), "utf8")));
    const script = await rehearse(readSteps(readFileSync(path, "utf8")), end).catch(
      (cause: unknown) => {
        throw new Error(`${name}.yaml does not lead to the end state in ${name}.json`, { cause });
      },
    );
    flows.push({ name, path, script, end });
  }
  return flows;
}
