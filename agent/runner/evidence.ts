import { TapfleetError } from "../../core/error.js";
import type { Run } from "./run.js";

/** Saves the screen and the tree at a failure. What cannot be had changes nothing about the result. */
export async function captureEvidence(run: Run): Promise<string[]> {
  if (run.options.skipsEvidence) return [];
  const names: string[] = [];
  const captures = [
    async () => run.artifacts.save("failure", "png", await run.phone.screenshot()),
    async () => run.artifacts.save("failure-tree", "json", await readTree(run)),
  ];
  for (const capture of captures) {
    // Anything sent now would only queue behind the command that is stuck.
    if (run.options.driver.hasUnansweredCommand) break;
    await capture().then(
      (name) => names.push(name),
      () => {},
    );
  }
  return names;
}

/** A look-up that fails because the phone has locked itself says nothing about the app. */
export async function findPhoneFault(run: Run): Promise<Error | undefined> {
  if (run.hasLockedPhone || !run.observer.previous) return undefined;
  const locked = await run.phone.isLocked().catch(() => false);
  if (!locked) return undefined;
  return new TapfleetError(
    "failed_precondition",
    "The phone is locked. Unlock it, and set Auto-Lock to Never.",
  );
}

async function readTree(run: Run): Promise<Uint8Array> {
  const { previous } = run.observer;
  const root = previous?.isWhole ? previous.root : await run.phone.readSource();
  if (root instanceof Error) throw root;
  const texts = ["id", "label", "value", "placeholder"];
  const hide = (key: string, value: unknown): unknown =>
    texts.includes(key) ? run.masker.hideSecrets(String(value)) || undefined : value;
  return Buffer.from(JSON.stringify(root, hide, 1));
}
