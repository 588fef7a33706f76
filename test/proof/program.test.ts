import { expect, test } from "vitest";
import { scratchFolder } from "../support/databases.js";
import { builtProduct } from "./report.js";
import { startServer } from "./rig/fleet.js";
import { Program } from "./rig/program.js";

test("the run records the signal or exit code of a process that it did not end", async () => {
  const env = { CLOUD_DATA_DIR: await scratchFolder(), CLOUD_LISTEN: "127.0.0.1:0" };
  const program = new Program(builtProduct, ["server"], env);
  await startServer(program);

  for (const [index, signal] of (["SIGKILL", "SIGTERM"] as const).entries()) {
    program.signal(signal);
    await expect.poll(() => program.exits).toHaveLength(index + 1);
    await expect.poll(() => program.recentLog).toContain("listening");
  }
  await program.kill();

  expect(program.exits).toMatchObject([
    { how: "signal SIGKILL" },
    { how: "exit code 0", lastWords: expect.stringContaining("it got SIGTERM") },
  ]);
  expect(program.log).toMatch(/ended unasked, with signal SIGKILL[^]*ended as asked/);
});
