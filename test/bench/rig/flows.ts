import { TaskState } from "../../../dist/client/index.js";
import { compileFlow, type Server } from "./tapfleet.js";

export type Target = { id: string } | { text: string };

/** A step as Maestro writes it, so that one list serves Tapfleet and its peers. */
export type Step =
  | "scroll"
  | { launchApp: string }
  | { tapOn: Target }
  | { inputText: string }
  | { assertVisible: Target };

export const signInAndBrowse: Step[] = [
  { launchApp: "dev.tapfleet.signin" },
  { assertVisible: { text: "Welcome" } },
  { tapOn: { id: "email" } },
  { inputText: "ada@example.com" },
  { tapOn: { id: "password" } },
  { inputText: "correct-horse" },
  { tapOn: { id: "remember" } },
  { tapOn: { text: "Sign in" } },
  { assertVisible: { text: "Signed in as ada@example.com" } },
  { assertVisible: { id: "sign-out" } },
  { launchApp: "dev.tapfleet.list" },
  { assertVisible: { text: "Row 1" } },
  { tapOn: { text: "Row 3" } },
  { assertVisible: { text: "Details for Row 3" } },
  { tapOn: { id: "BackButton" } },
  { assertVisible: { text: "Row 5" } },
  "scroll",
  { assertVisible: { text: "Row 22" } },
  { tapOn: { text: "Row 22" } },
  { assertVisible: { text: "Details for Row 22" } },
];

/** It has taps in a row, a refusal and an alert. */
export const countAndSignOut: Step[] = [
  { launchApp: "dev.tapfleet.counter" },
  { tapOn: { text: "Add one" } },
  { tapOn: { id: "increment" } },
  { tapOn: { text: "Add one" } },
  { assertVisible: { text: "Count: 3" } },
  { launchApp: "dev.tapfleet.signin" },
  { tapOn: { id: "submit" } },
  { assertVisible: { id: "error" } },
  { assertVisible: { text: "Wrong email or password" } },
  { tapOn: { id: "email" } },
  { inputText: "grace" },
  { tapOn: { id: "password" } },
  { inputText: "correct-horse" },
  { tapOn: { id: "submit" } },
  { assertVisible: { text: "Signed in as grace" } },
  { tapOn: { id: "sign-out" } },
  { assertVisible: { text: "Sign out?" } },
  { tapOn: { text: "Cancel" } },
  { assertVisible: { text: "Sign out" } },
  { assertVisible: { text: "Signed in as grace" } },
];

export function yamlOf(steps: Step[]) {
  const lines = steps.map((step) => `- ${JSON.stringify(step)}\n`);
  return `appId: com.apple.springboard\n---\n${lines.join("")}`;
}

/** Gives a function that submits the flow, and resolves when it has passed. */
export async function flowRunner({ client }: Server, steps: Step[]) {
  const flows = await compileFlow(yamlOf(steps));
  return async () => {
    const { run } = await client.tasks.submitRun({ flows });
    let task;
    for await (const { tasks } of client.tasks.watchRun({ runId: run?.id }))
      task = tasks.at(-1) ?? task;
    if (task?.state !== TaskState.SUCCEEDED) throw new Error(`a flow ended: ${task?.message}`);
  };
}
