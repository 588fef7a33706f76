import { Command } from "commander";
import { expect, test } from "vitest";
import { define } from "../../cli/commands/run.js";
import { type Files, writeFolder } from "../flows/flow-files.js";
import { freePort } from "../support/free-port.js";
import { tapfleet } from "../support/processes.js";
import { flow, tapOnce } from "./run-rig.js";

// There is no server here, so a mistake that got as far as the submit would fail in another way.
const noServer = ["--url", `http://127.0.0.1:${await freePort()}`];

/** Runs the command in this process. `./` in an argument stands for the folder of `files`. */
async function run(files: Files, args: readonly string[]) {
  const folder = await writeFolder(files);
  const command = new Command("run").exitOverride();
  define(command);
  const given = args.map((arg) => arg.replace(/^\.\//, () => `${folder}/`));
  return command.parseAsync([...given, ...noServer], { from: "user" });
}

const refusal = (message: RegExp) => ({
  code: "invalid_argument",
  message: expect.stringMatching(message),
});

test.for([
  [["--device", ""], /^--device: is empty/],
  [["--secret", "ABSENT"], /ABSENT is not set/],
  [["--secret", "PASSWORD=hunter2"], /^--secret: takes the name [^=]*$/],
  [["--junit", "./a.yaml/r.xml"], /^--junit: .*a.yaml is not a folder/],
  [["--html", "./skip.yaml"], /looks like a flow/],
  [["./skip.yaml"], /skip.yaml:4: [^]*--skip clearKeychain/],
] as const)("%j is refused before the submit", async ([args, message]) => {
  const files = { "a.yaml": flow(tapOnce), "skip.yaml": flow("- clearKeychain") };
  await expect(run(files, ["./a.yaml", ...args])).rejects.toMatchObject(refusal(message));
});

test("a run over the size of a request is refused before the submit", async () => {
  const flows = Array.from({ length: 17 }, (_, n) => [`${n}.yaml`, flow("- runScript: big.js")]);
  const files = { ...Object.fromEntries(flows), "big.js": "//".repeat(520_000) };
  await expect(run(files, ["./"])).rejects.toMatchObject(
    refusal(/come to 16.9 MiB, and a run holds 16 MiB/),
  );
});

test.for([
  [["--device", ""], /^error: --device: is empty/],
  [["--detach", "--junit", "r.xml"], /cannot be used with/],
] as const)("%j exits with 2", async ([args, message]) => {
  const { code, stderr } = await tapfleet(["run", "a.yaml", ...args, ...noServer]);
  expect(stderr).toMatch(message);
  expect(code).toBe(2);
});
