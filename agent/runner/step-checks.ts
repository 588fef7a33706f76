import { TapfleetError } from "../../core/error.js";
import type { Step } from "../../gen/tapfleet/v1/flow_pb.js";
import type { Ability } from "../device/index.js";
import type { Run } from "./run.js";
import { Scope } from "./scope.js";

type Kind = Step["command"]["case"];

const abilitiesNeeded: Partial<Record<NonNullable<Kind>, Ability>> = {
  openLink: "open a link",
  setLocation: "simulate a location",
  travel: "simulate a location",
};

/** After these, a crash could no longer be told from a stop or a new start. */
const kindsThatHideACrash = new Set<Kind>(["launchApp", "stopApp", "clearState", "openLink"]);

/** These may read no tree, which is how other steps learn of a crash. */
const kindsWithoutTree = new Set<Kind>([
  "swipe",
  "scroll",
  "pressKey",
  "takeScreenshot",
  "assertScreenshot",
  "waitForAnimation",
]);

const kindsWithoutPhone = new Set<Kind>(["evalScript", "setClipboard", "unsupported", undefined]);

export function requireAbility({ command }: Step, run: Run): void {
  const ability = command.case && abilitiesNeeded[command.case];
  const reason = ability && run.options.driver.inabilities.get(ability);
  if (!reason) return;
  throw new TapfleetError("failed_precondition", `This phone cannot ${ability}: ${reason}.`);
}

/** Makes sure that a crash fails the first step after it, whatever that step does. */
export async function watchForCrash(step: Step, scope: Scope): Promise<void> {
  const { run } = scope;
  const { case: kind, value } = step.command;
  if (!usesPhone(step)) return;
  const isFirst = !run.hasBegun;
  run.hasBegun = true;
  if (kindsThatHideACrash.has(kind)) return run.requireNoCrash();
  if (isFirst) return watchOwnApp(scope);
  const readsNoTree = kindsWithoutTree.has(kind) || (kind === "tap" && !value.element);
  if (readsNoTree && !run.currentObservation) await run.apps.check();
}

/** The app that the flow's header names is watched even when no `launchApp` opened it. */
export async function watchOwnApp({ run, place }: Scope): Promise<void> {
  // A scope of its own, since a variable that is not set is no news for this step.
  const appId = await new Scope(run, place, false).expand(place.file.appId).catch(() => "");
  if (/^[\w-]+(\.[\w-]+)+$/.test(appId.trim())) await run.apps.watchIfInFront(appId.trim());
}

function usesPhone({ command }: Step): boolean {
  const looks = (condition?: { visible?: unknown; notVisible?: unknown }): boolean =>
    Boolean(condition?.visible ?? condition?.notVisible);
  switch (command.case) {
    case "assert":
      return looks(command.value.condition);
    case "runFlow":
    case "runScript":
      return looks(command.value.when);
    case "repeat":
      return looks(command.value.while);
    case "retry":
      return false;
    default:
      return !kindsWithoutPhone.has(command.case);
  }
}
