import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { readTextIfPresent } from "../../core/files/durable-file.js";
import { digestOf } from "../../core/secrets.js";

/** A digest of the operating system's id for this machine. Empty if it has none, as in a container. */
export async function machineFingerprint(): Promise<string> {
  const id = (await readMachineId())?.trim();
  return id ? digestOf(`tapfleet machine\n${id}`) : "";
}

async function readMachineId(): Promise<string | undefined> {
  if (process.platform !== "darwin") return readTextIfPresent("/etc/machine-id");
  const { stdout } = await promisify(execFile)("/usr/sbin/ioreg", [
    "-rd1",
    "-c",
    "IOPlatformExpertDevice",
  ]);
  return /"IOPlatformUUID" = "(.+)"/.exec(stdout)?.[1];
}
