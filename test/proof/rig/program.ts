import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { onTestFinished } from "vitest";

/** A `tapfleet` command under a supervisor: if it exits unasked, it is started again. */
export class Program {
  /** Everything that its processes have written. */
  log = "";
  /** Each process that ended unasked: its exit code or signal, and its last three messages. */
  readonly exits: { who: string; how: string; lastWords: string }[] = [];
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
    child.on("close", (code, signal) => {
      const who = `\`${this.#args.slice(1).join(" ")}\` (pid ${child.pid})`;
      const how = signal ? `signal ${signal}` : `exit code ${code}`;
      const lastWords = this.recentLog
        .trim()
        .split(/\n(?=\S)/)
        .slice(-3)
        .join("\n");
      // It may have ended by itself just before it was to be killed.
      const wasAsked = this.#child !== child && signal === "SIGKILL";
      if (!wasAsked) this.exits.push({ who, how, lastWords });
      const when = new Date().toISOString();
      this.log += `--- ${when} ${who} ended ${wasAsked ? "as asked" : "unasked"}, with ${how}\n`;
      if (this.#child === child) this.start();
    });
  }

  signal(signal: NodeJS.Signals) {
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
