import { type Command, type Holder, type Ledger, runsOf } from "./ledger.js";
import { holdMs } from "./rig/fleet.js";

// An agent can be frozen between checking its lease and sending, and a phone checks nothing. So
// wherever work has to have stopped by some time, one command may still arrive, and never two.
const stragglers = 1;

/** What can be told from the commands that the phones received, and from nothing else. */
export function checkPhones(ledger: Ledger) {
  const runOf = new Map<Command, Command[]>();
  for (const holder of ledger.holders) {
    const runs = runsOf(holder);
    for (const run of runs) {
      for (const command of run) runOf.set(command, run);
      checkOrder(ledger, holder, run);
      checkRevocations(ledger, holder, run);
    }
    if (runs.length > 1 + holder.retries)
      ledger.violate(2, `${holder.id} ran ${runs.length} times with ${holder.retries} retries`);
    checkFence(ledger, holder, runs);
  }

  for (const { name, commands } of ledger.phones) {
    for (const [index, command] of commands.entries()) {
      const before = commands[index - 1];
      const run = runOf.get(command);
      if (before && run?.[0] !== command && runOf.get(before) !== run)
        ledger.violate(1, `${name} had two holders: ${command.holder.id} and ${before.holder.id}`);
    }
  }
}

/**
 * A task's steps come each once and in order. A session's come at most once, and in order as far as
 * its caller waited for them: a call that it gave up on may never arrive, or be overtaken.
 */
function checkOrder(ledger: Ledger, holder: Holder, run: Command[]) {
  const steps = run.map(({ step }) => step);
  const awaited = steps.filter((step) => holder.toldSteps.includes(step));
  const isSound =
    holder.kind === "task"
      ? steps.every((step, index) => step === index)
      : new Set(steps).size === steps.length &&
        awaited.every((step, index) => step > (awaited[index - 1] ?? -1));
  if (!isSound) ledger.violate(2, `${holder.id} sent the steps ${steps.join(" ")}`);
}

/** An attempt has stopped by the time that the next one begins. */
function checkFence(ledger: Ledger, holder: Holder, runs: Command[][]) {
  for (const [index, run] of runs.entries()) {
    const [first] = run;
    const [next] = runs[index + 1] ?? [];
    if (!first || !next) continue;
    const late = run.filter(({ at }) => at > next.at).length;
    if (late > stragglers)
      ledger.violate(1, `${holder.id} sent ${late} commands after its lease had passed on`);
  }
}

function checkRevocations(ledger: Ledger, holder: Holder, run: Command[]) {
  const [first] = run;
  for (const { host, askedAt, from, to } of ledger.revocations) {
    if (first?.phone.host !== host) continue;
    if (holder.askedAt > from && first.at < to)
      ledger.violate(6, `${holder.id} was given to ${host} while it was revoked`);
    // Any other task may run on to its deadline while its host cannot hear.
    const isFenced =
      holder.kind === "session" || (holder.retryLost && holder.commands[0] === first);
    const late = run.filter(({ at }) => at > from + holdMs).length;
    if (isFenced && first.at < askedAt && late > stragglers)
      ledger.violate(6, `${holder.id} sent ${late} commands after ${host} was revoked`);
  }
}
