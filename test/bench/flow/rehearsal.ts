import { type SimulatedPhone, startSimulatedPhone } from "../../../dist/simulator/index.js";
import { type EndState, findMismatch } from "./end-state.js";
import { openFloor } from "./floor.js";
import type { ScriptStep, Step } from "./steps.js";

/**
 * Learns what the author of a script would know of the app, so that neither the Appium script nor the
 * floor makes a needless call: how each keyboard closes, and which fields lose a character typed too soon.
 */
export async function rehearse(steps: Step[], end: EndState): Promise<ScriptStep[]> {
  const careful = steps.map((step) =>
    step.kind === "type" ? { ...step, sendsFirstApart: step.text.length > 1 } : step,
  );
  let script = await play(careful, end);
  for (const [index, step] of script.entries()) {
    if (step.kind !== "type" || !step.sendsFirstApart) continue;
    const known = script;
    script = await play(script.with(index, { ...step, sendsFirstApart: false }), end).catch(
      () => known,
    );
  }
  return script;
}

/** Takes the steps on a phone that answers at once, and rejects unless they lead to the end state. */
async function play(steps: Step[], end: EndState) {
  const phone = await startSimulatedPhone({ mjpegPort: false });
  try {
    if (!findMismatch(end, phone.state)) throw new Error("that state holds before the flow starts");
    const take = await openFloor(phone);
    const script: ScriptStep[] = [];
    for (const written of steps) {
      await phone.whenAtRest();
      for (const step of written.kind === "hideKeyboard" ? closeKeyboard(phone) : [written]) {
        checkAssertion(phone, step);
        await take(step);
        script.push(step);
      }
    }
    await phone.whenAtRest();
    const mismatch = findMismatch(end, phone.state);
    if (mismatch) throw new Error(mismatch);
    return script;
  } finally {
    await phone.close();
  }
}

function closeKeyboard(phone: SimulatedPhone): ScriptStep[] {
  if (!phone.state.keyboardShown) return [];
  const done = { text: "Done" };
  return [
    phone.locate(done)?.isTouchable
      ? { kind: "tapOn", target: done }
      : { kind: "type", text: "\n" },
  ];
}

function checkAssertion(phone: SimulatedPhone, step: ScriptStep) {
  if (step.kind === "assertVisible" && !phone.locate(step.target))
    throw new Error(`${JSON.stringify(step.target)} is not there`);
}
