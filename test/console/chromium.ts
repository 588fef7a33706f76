import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

/** Empty if there is none. */
export function findChromium() {
  const onPath = (process.env["PATH"] ?? "")
    .split(delimiter)
    .flatMap((folder) => ["chromium", "google-chrome"].map((name) => join(folder, name)));
  const onMac = "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome";
  return process.env["TEST_CHROMIUM"] ?? [...onPath, onMac].find(existsSync) ?? "";
}
