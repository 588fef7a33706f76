import { expect, test } from "vitest";
import { writeFolder } from "../flows/flow-files.js";
import { tapfleet } from "../support/processes.js";
import { flow, tapOnce } from "./run-rig.js";

test("flow check takes the tag flags of run", async () => {
  const cwd = await writeFolder({
    "a.yaml": flow(tapOnce, "tags: [smoke]"),
    "b.yaml": flow(tapOnce, "tags: [smoke, slow]"),
    "c.yaml": flow(tapOnce),
  });
  const args = "flow check . --include-tags slow,smoke --exclude-tags slow".split(" ");
  expect(await tapfleet(args, { cwd })).toMatchObject({
    code: 0,
    stdout: "ok  a.yaml\n\n1 flow is valid.\n",
  });
});
