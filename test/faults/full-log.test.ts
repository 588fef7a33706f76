import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, existsSync, openSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { scratchFolder } from "../support/databases.js";
import { freePort } from "../support/free-port.js";

test.runIf(existsSync("/dev/full"))(
  "a server whose log is on a full disk keeps serving",
  async () => {
    const listen = `127.0.0.1:${await freePort()}`;
    const main = `${import.meta.dirname}/../../dist/cli/main.js`;
    const full = openSync("/dev/full", "w");
    const server = spawn(
      process.execPath,
      [main, "server", "--listen", listen, "--data-dir", await scratchFolder()],
      { stdio: ["ignore", full, full] },
    );
    closeSync(full);
    const exited = once(server, "exit");
    onTestFinished(() => void server.kill("SIGKILL"));

    await expect.poll(async () => (await fetch(`http://${listen}/readyz`)).status).toBe(200);

    server.kill("SIGTERM");
    expect(await exited).toEqual([0, null]);
  },
);
