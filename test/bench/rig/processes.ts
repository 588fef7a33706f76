import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { defer, scratchFolder } from "./cleanup.js";

/** Starts a program with its output in a file, as a service would have it, and waits for `ready` there. */
export async function startProgram(
  command: string[],
  ready: RegExp,
  env: Record<string, string> = {},
) {
  const logPath = join(scratchFolder(), "log");
  const log = openSync(logPath, "w");
  const [file = "", ...args] = command;
  const child = spawn(file, args, {
    env: { PATH: process.env["PATH"], HOME: scratchFolder(), ...env },
    stdio: ["ignore", log, log],
  });
  closeSync(log);
  const exited = once(child, "exit");
  const stop = async (signal: NodeJS.Signals = "SIGTERM") => {
    child.kill(signal);
    const timer = setTimeout(() => child.kill("SIGKILL"), 10_000);
    await exited.finally(() => clearTimeout(timer));
  };
  defer(stop);
  const output = () => readFileSync(logPath, "utf8");
  await until(`${command.join(" ")} to start`, () => {
    if (child.exitCode !== null) throw new Error(`${command.join(" ")} exited:\n${output()}`);
    return ready.test(output());
  });
  return { pid: child.pid ?? 0, output, stop };
}

export async function until(what: string, isSo: () => unknown, timeoutMs = 120_000) {
  for (const giveUpAt = Date.now() + timeoutMs; !(await isSo()); await sleep(50)) {
    if (Date.now() > giveUpAt) throw new Error(`gave up waiting for ${what}`);
  }
}

/** User and system time so far. Linux counts it in hundredths of a second. */
export function cpuMsOf(pid: number) {
  const fields = readFileSync(`/proc/${pid}/stat`, "utf8").replace(/.*\) /s, "").split(" ");
  return (Number(fields[11]) + Number(fields[12])) * 10;
}

/** Resident memory now, and at its highest. */
export function memoryMiBOf(pid: number) {
  const status = readFileSync(`/proc/${pid}/status`, "utf8");
  const read = (name: string) => Number(new RegExp(`${name}:\\s+(\\d+)`).exec(status)?.[1]) / 1024;
  return { now: read("VmRSS"), peak: read("VmHWM") };
}
