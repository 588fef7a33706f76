import { once } from "node:events";
import { symlink } from "node:fs/promises";
import { createServer, type Socket } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { onTestFinished, vi } from "vitest";
import { scratchFolder } from "./databases.js";

const program = fileURLToPath(new URL("stand-in.cjs", import.meta.url));

/** What a stand-in is to do next. Without `exit`, it runs on. */
export interface Order {
  stdout?: string;
  stderr?: string;
  exit?: number;
  ignoreTerm?: boolean;
}

/** One run of a stand-in, which is a real process. */
export interface Call {
  /** The program's name, then its arguments. */
  words: string[];
  env: Record<string, string>;
  isRunning: boolean;
  tell(order: Order): void;
  onExit(listener: () => void): void;
}

/**
 * Puts programs with these names on the PATH until the test ends, and has `play` direct each run of
 * one. Gives the variables that another process needs in order to find them.
 */
export async function installStandIns(names: string[], play: (call: Call) => void) {
  const folder = await scratchFolder();
  for (const name of names) await symlink(program, join(folder, name));
  const pathBefore = process.env["PATH"];
  const env = { PATH: `${folder}:${pathBefore}`, STAND_IN_SOCKET: join(folder, "calls") };
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);

  const sockets = new Set<Socket>();
  const server = createServer((socket) => {
    sockets.add(socket);
    createInterface(socket.on("error", () => {}))
      .on("error", () => {})
      .once("line", (line) => play(callOn(socket, line)));
  });
  await once(server.listen(env.STAND_IN_SOCKET), "listening");
  onTestFinished(() => {
    vi.stubEnv("PATH", pathBefore);
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  return env;
}

function callOn(socket: Socket, report: string) {
  const call: Call = {
    ...JSON.parse(report),
    isRunning: true,
    tell: (order) => void socket.write(`${JSON.stringify(order)}\n`),
    onExit: (listener) => void socket.on("close", listener),
  };
  call.onExit(() => (call.isRunning = false));
  return call;
}
