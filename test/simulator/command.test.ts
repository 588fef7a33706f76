import { fileURLToPath } from "node:url";
import { expect, onTestFinished, test, vi } from "vitest";
import { runSimulator } from "../../cli/commands/simulator.js";
import { connect } from "./wda-client.js";

test("it prints an address for each phone, and closes them on a signal", async () => {
  const write = vi.spyOn(process.stdout, "write").mockReturnValue(true);
  onTestFinished(() => write.mockRestore());
  const others = process.listeners("SIGTERM");
  const screen = fileURLToPath(new URL("fixtures/captured-screen.xml", import.meta.url));
  const running = runSimulator({ port: 0, count: 64, screen });
  await vi.waitFor(() => expect(write).toHaveBeenCalledTimes(64), { timeout: 20_000 });

  const urls = write.mock.calls.map(([line]) => String(line).split(" ")[0]);
  expect(new Set(urls).size).toBe(64);
  expect(await (await fetch(`${urls[63]}/source`)).text()).toContain("Pantry");

  // A real signal would stop the test runner too.
  process.listeners("SIGTERM").find((listener) => !others.includes(listener))?.("SIGTERM");
  await running;
  await expect(fetch(`${urls[0]}/status`)).rejects.toThrow();
});

test.each([
  [{ count: 0 }, /--count: must be/],
  [{ port: 65535, count: 2 }, /--port: must be from 1 to 65534/],
  [{ latency: "fast" }, /--latency: .* use none or realistic/],
  [{ screen: "missing.xml" }, /--screen: cannot read missing.xml/],
  [{ screen: fileURLToPath(import.meta.url) }, /--screen: cannot show .* not well-formed/],
])("it refuses bad input: %#", async (options, message) => {
  await expect(runSimulator({ port: 0, count: 1, ...options })).rejects.toMatchObject({
    name: "TapfleetError",
    message: expect.stringMatching(message),
  });
});

test("it names a port that is in use", async () => {
  const { port } = (await connect()).phone;
  await expect(runSimulator({ port, count: 1 })).rejects.toThrow(`port ${port} is in use`);
});
