import { expect, test } from "vitest";
import { compileSteps } from "../../client/sessions/steps.js";
import { startControlPlane } from "../support/control-plane.js";
import { submit } from "../support/flows.js";
import { flowText, loadFlow } from "./flow-files.js";

test.for([
  ["- assertTrue: output.count == 5", "Write ${output.count == 5}"],
  ["- assertTrue: ${a} == ${b}", "Write ${a == b}"],
  [`- assertTrue: '"\${a}" == "b" && \${c || d}'`, 'Write ${a == "b" && (c || d)}'],
  ["- assertTrue: ${a}${b}", "is always true"],
  ["- assertTrue: ${a == b", "Put all of it inside one ${...}."],
  ["- runFlow: { when: { true: '${a} > 1' }, commands: [scroll] }", "Write ${a > 1}"],
  ["- repeat: { while: { true: output.more }, commands: [scroll] }", "Write ${output.more}"],
  ["- evalScript: output.count = 5", "Write ${output.count = 5}"],
] as const)("%s is refused, with the right form", async ([steps, advice]) => {
  await expect(loadFlow(flowText(steps))).rejects.toThrow(advice);
  expect(() => compileSteps(steps)).toThrow(advice);
});

test.for(["${a == b}", "|\n    ${a == '}' &&\n    b}", "true", "False"])(
  "assertTrue: %j is taken",
  async (condition) => {
    expect((await loadFlow(flowText(`- assertTrue: ${condition}`))).steps).toHaveLength(1);
  },
);

test("the server refuses such a condition from any client", async () => {
  const { admin } = await startControlPlane("sqlite");
  const command = { case: "assert", value: { condition: { script: "1 == 2" } } } as const;
  await expect(submit(admin, { flows: [{ steps: [{ command }] }], wait: true })).rejects.toThrow(
    "Write ${1 == 2}",
  );
});
