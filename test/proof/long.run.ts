import { cp, symlink } from "node:fs/promises";
import { join } from "node:path";
import { expect, inject, test } from "vitest";
import { type Dialect, scratchFolder } from "../support/databases.js";
import { mutate, mutations } from "./mutations.js";
import { builtProduct, reportedRun, shortRun } from "./report.js";

declare module "vitest" {
  interface ProvidedContext {
    proof: {
      seed: number;
      faults: number;
      tasks: number;
      database: Dialect;
      short: boolean;
      mutations: boolean;
    };
  }
}

const options = inject("proof");

test.skipIf(options.mutations)("the guarantees hold", async () => {
  const size = options.short ? shortRun : { hosts: 6, longestFaultMs: 6000 };
  expect(await reportedRun({ ...options, ...size, build: await copyOfBuild() })).toEqual([]);
});

test.runIf(options.mutations).for(mutations)("a run catches a fault in $name", async (mutation) => {
  const build = await copyOfBuild();
  await mutate(build, mutation);
  const aimed = { kinds: [mutation.fault], faults: 2, tasks: 2 };
  const violations = await reportedRun({ ...options, ...shortRun, ...aimed, build });
  expect(violations).toContainEqual(expect.stringMatching(mutation.caught));
});

/** Processes start all through a run, and must not pick up a rebuild. */
async function copyOfBuild() {
  const folder = await scratchFolder();
  const root = join(builtProduct, "..");
  for (const name of ["dist", "package.json"])
    await cp(join(root, name), join(folder, name), { recursive: true });
  await symlink(join(root, "node_modules"), join(folder, "node_modules"));
  return join(folder, "dist");
}
