import { randomBytes } from "node:crypto";
import { createWriteStream } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { build } from "plist";
import { ZipFile } from "yazl";
import { scratchFolder } from "../rig/cleanup.js";
import { timeMs } from "../rig/figures.js";
import { commandLine } from "../rig/interfaces.js";
import { memoryMiBOf } from "../rig/processes.js";
import { startServer } from "../rig/tapfleet.js";

async function writeBuild(path: string, sizeMiB: number) {
  const info = build({ CFBundleIdentifier: "dev.tapfleet.large", CFBundleVersion: "1" });
  const assets = Readable.from(Array(sizeMiB).fill(randomBytes(2 ** 20)));
  const zip = new ZipFile();
  zip.addBuffer(Buffer.from(info), "Payload/Large.app/Info.plist");
  zip.addReadStream(assets, "Payload/Large.app/Assets.car", { compress: false });
  zip.end();
  await pipeline(zip.outputStream, createWriteStream(path));
}

export async function builds(sizeMiB: number): Promise<Record<string, number>> {
  const server = await startServer("PostgreSQL");
  const path = join(scratchFolder(), "Large.ipa");
  await writeBuild(path, sizeMiB);
  return {
    "CLI: app upload, ms": await timeMs(() => commandLine(server)("app", "upload", path)),
    "Server's peak memory, MiB": memoryMiBOf(server.program.pid).peak,
  };
}
