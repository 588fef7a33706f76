import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";

const root = join(import.meta.dirname, "../..");

/** Where `.ci/build-released` puts the last release. */
export const releaseFolder = join(root, ".tools/released");

export function isReleaseBuilt() {
  const [built, wanted] = [join(releaseFolder, "commit"), join(root, ".ci/released-commit")];
  return existsSync(built) && readFileSync(built, "utf8") === readFileSync(wanted, "utf8");
}
