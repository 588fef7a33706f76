import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { onTestFinished } from "vitest";

/** A `tapfleet` command under a supervisor: if it exits unasked, it is started again. */
export class Program {
  /** Everything that its processes have written. */
  log = "";
  /** The last three messages of each process that exited unasked. */
  readonly exits: string[] = [];
  readonly #args: string[];
  #child: ChildProcess | undefined;
  #startedAt = 0;

  constructor(
    build: string,
    args: string[],
    readonly env: Record<string, string>,
  ) {
    this.#args = [join(build, "cli/main.js"), ...args];
    onTestFinished(() => this.kill());
  }

  /** What the present process has written. */
  get recentLog() {
    return this.log.slice(this.#startedAt);
  }

  start() {
    const env = { PATH: process.env["PATH"], HOME: "/nonexistent", ...this.env };
    const child = spawn(process.execPath, this.#args, { env, stdio: ["ignore", "ignore", "pipe"] });
    this.#child = child;
    this.#startedAt = this.log.length;
    child.stderr.setEncoding("utf8").on("data", (text) => (this.log += text));
    child.on("close", () => {
      if (this.#child !== child) return;
      const messages = this.recentLog.trim().split(/\n(?=\S)/);
      this.exits.push(messages.slice(-3).join("\n"));
      this.start();
    });
  }

  signal(signal: "SIGSTOP" | "SIGCONT") {
    this.#child?.kill(signal);
  }

  async kill() {
    const child = this.#child;
    this.#child = undefined;
    if (!child) return;
    child.kill("SIGKILL");
    await once(child, "close");
  }
}
