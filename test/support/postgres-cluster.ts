import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";

const debianRoot = "/usr/lib/postgresql";

export async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as { port: number };
  await once(server.close(), "close");
  return port;
}

/** Starts a throwaway cluster on loopback. Gives nothing if PostgreSQL is not installed. */
export async function startCluster(settings: string[] = []) {
  const versions = existsSync(debianRoot) ? readdirSync(debianRoot) : [];
  const bin = [
    ...(process.env["PATH"] ?? "").split(delimiter),
    ...versions.toReversed().map((version) => join(debianRoot, version, "bin")),
  ].find((folder) => existsSync(join(folder, "initdb")) && existsSync(join(folder, "postgres")));
  if (!bin) return undefined;

  const folder = mkdtempSync(join(tmpdir(), "tapfleet-postgres-"));
  // PostgreSQL refuses to run as root.
  const isRoot = process.getuid?.() === 0;
  if (isRoot) execFileSync("chown", ["postgres", folder]);
  const run = (program: string, ...args: string[]) => {
    const [file = "", ...rest] = [
      ...(isRoot ? ["runuser", "-u", "postgres", "--"] : []),
      join(bin, program),
      ...args,
    ];
    execFileSync(file, rest, { cwd: folder, stdio: "pipe" });
  };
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
  run(
    "pg_ctl",
    "-D",
    data,
    "-l",
    join(folder, "log"),
    "-w",
    "-o",
    options.map((option) => `-c ${option}`).join(" "),
    "start",
  );
  return {
    url: `postgres://postgres@127.0.0.1:${port}/postgres`,
    stop() {
      run("pg_ctl", "-D", data, "-m", "immediate", "stop");
      rmSync(folder, { recursive: true });
    },
  };
}
