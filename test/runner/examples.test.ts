import { expect, test } from "vitest";
import { loadSuite } from "../../client/flows/index.js";
import { startRig } from "./rig.js";

test("every example passes, one after another on one phone and one session", async () => {
  const { phone, runLoaded } = await startRig("counter");
  const { flows } = await loadSuite(["examples"]);
  expect(flows.map((flow) => flow.path)).toContain("examples/sign-in.yaml");

  for (const flow of flows) {
    expect(await runLoaded(flow)).toMatchObject({ state: "succeeded", message: "" });
  }
  expect(phone.state).toMatchObject({
    signIn: { status: "signed in", email: "ada@example.com" },
    counter: { total: 3 },
    lab: { events: ["permission:Allow"] },
  });
  expect(phone.requests.filter(({ command }) => command === "POST /session")).toHaveLength(1);
});
