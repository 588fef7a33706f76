import { Command } from "commander";
import { vi } from "vitest";
import type { ControlPlane } from "../support/control-plane.js";

/** Runs an administrator's commands in this process, which is far quicker than starting the built one. */
export function commandsOf(plane: ControlPlane) {
  return async (words: string, ...more: string[]) => {
    const [name = "", ...args] = words.split(" ");
    const command = new Command(name).exitOverride();
    (await import(`../../cli/commands/${name}.ts`)).define(command);

    const output = { stdout: "", stderr: "" };
    const spies = (["stdout", "stderr"] as const).map((stream) =>
      vi.spyOn(process[stream], "write").mockImplementation((text) => {
        output[stream] += String(text);
        return true;
      }),
    );
    const server = ["--url", plane.url, "--token", plane.adminToken];
    try {
      await command.parseAsync([...args, ...more, ...server], { from: "user" });
    } finally {
      for (const spy of spies) spy.mockRestore();
    }
    return output;
  };
}
