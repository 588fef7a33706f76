import { execFile, execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { promisify } from "node:util";
import { freePort } from "./free-port.js";

const debianRoot = "/usr/lib/postgresql";

/** Starts a throwaway cluster on loopback. Gives nothing if PostgreSQL is not installed. */
export async function startCluster(settings: string[] = []) {
  const bin = findPrograms();
  if (!bin) return undefined;

  const folder = mkdtempSync(join(tmpdir(), "tapfleet-postgres-"));
  // PostgreSQL refuses to run as root.
  const isRoot = process.getuid?.() === 0;
  if (isRoot) execFileSync("chown", ["postgres", folder]);
  const commandOf = (program: string, ...args: string[]): [string, string[]] =>
    isRoot
      ? ["runuser", ["-u", "postgres", "--", join(bin, program), ...args]]
      : [join(bin, program), args];
  const run = (program: string, ...args: string[]) =>
    execFileSync(...commandOf(program, ...args), { cwd: folder, stdio: "pipe" });
  const data = join(folder, "data");
  const port = await freePort();
  const options = [
    "listen_addresses=127.0.0.1",
    `port=${port}`,
    `unix_socket_directories=${folder}`,
    "max_connections=300",
    ...settings,
  ];
  run("initdb", "-D", data, "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-sync");
  const control = ["-D", data, "-l", join(folder, "log"), "-w"];
  const flags = options.map((option) => `-c ${option}`).join(" ");
  run("pg_ctl", ...control, "-o", flags, "start");
  return {
    url: `postgres://postgres@127.0.0.1:${port}/postgres`,
    /** An immediate stop writes no checkpoint, so the start recovers from the write-ahead log. */
    async crash() {
      const restart = commandOf("pg_ctl", ...control, "-m", "immediate", "restart");
      await promisify(execFile)(...restart, { cwd: folder });
    },
    /** Hands `work` the cluster's folder while nothing is writing to it. */
    async whileStopped(work: (folder: string) => Promise<void>) {
      const pgCtl = (...args: string[]) =>
        promisify(execFile)(...commandOf("pg_ctl", ...control, ...args), { cwd: folder });
      await pgCtl("-m", "fast", "stop");
      await work(data);
      await pgCtl("-o", flags, "start");
    },
    stop() {
      run("pg_ctl", "-D", data, "-m", "immediate", "stop");
      rmSync(folder, { recursive: true });
    },
  };
}

/** The folder that holds the server's programs, which Debian keeps off the PATH. */
function findPrograms() {
  const versions = existsSync(debianRoot) ? readdirSync(debianRoot) : [];
  return [
    ...(process.env["PATH"] ?? "").split(delimiter),
    ...versions.toReversed().map((version) => join(debianRoot, version, "bin")),
  ].find((folder) => existsSync(join(folder, "initdb")) && existsSync(join(folder, "postgres")));
}
