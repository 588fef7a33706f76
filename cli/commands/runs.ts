import { create } from "@bufbuild/protobuf";
import type { Command } from "commander";
import type { TapfleetClient } from "../../client/client.js";
import { Persistence } from "../../client/runs/index.js";
import { type Run, RunSchema } from "../../gen/tapfleet/v1/task_pb.js";
import {
  CancelRunResponseSchema,
  ListRunsResponseSchema,
} from "../../gen/tapfleet/v1/task_service_pb.js";
import { addConnectionOptions, withClient } from "../connection.js";
import { addListOptions, type ListOptions, printList } from "../listing.js";
import { nonEmpty } from "../options.js";
import { print, printJson, relativeTime, remark } from "../output.js";
import { type Attendance, attendRun, reportRun } from "../runs/attend.js";
import { type LaunchOptions, launchRun } from "../runs/launch.js";
import {
  addDetachOption,
  addOutputOptions,
  checkOutputs,
  type OutputOptions,
} from "../runs/outputs.js";
import { suggesterFor } from "../runs/suggestion.js";
import { addVariableOptions, readVariables, type VariableOptions } from "../runs/variables.js";
import { stopSignals } from "../signals.js";

export function define(runs: Command): void {
  const onRun = (name: string, summary: string): Command =>
    runs.command(name).description(summary).argument("<run>", "the run's id");

  const list = runs.command("list").description("list runs, newest first");
  addListOptions(list, 20).action(listRuns);

  addOutputOptions(onRun("watch", "follow a run to its end; Ctrl-C only stops watching")).action(
    (runId: string, _: OutputOptions, command: Command) =>
      withRun(command, runId, (found) => attendRun({ ...found, leave: stopSignals().first })),
  );

  onRun("cancel", "cancel the tasks of a run that have not ended")
    .option("--reason <text>", "shown with each task")
    .option("--json", "print the reply as protobuf JSON")
    .action(cancelRun);

  addOutputOptions(onRun("report", "summarize a run as it stands, and write its reports")).action(
    (runId: string, _: OutputOptions, command: Command) =>
      withRun(command, runId, async (found) => {
        const onOutage = (): void => remark("Lost contact with the server; reconnecting.");
        process.exitCode = await reportRun(found, new Persistence({ onOutage }));
      }),
  );

  const rerun = addVariableOptions(onRun("rerun", "run again the tasks that did not succeed"));
  rerun.option(
    "--idempotency-key <key>",
    "a repeat gives the same run",
    nonEmpty("--idempotency-key"),
  );
  addOutputOptions(addDetachOption(rerun)).action(
    (runId: string, options: LaunchOptions & VariableOptions) => {
      const request = { runId, ...readVariables(options), idempotencyKey: options.idempotencyKey };
      return launchRun(rerun, (client, call) => client.tasks.retryRun(request, call));
    },
  );

  for (const command of runs.commands) addConnectionOptions(command);
}

function listRuns(options: ListOptions, command: Command): Promise<void> {
  return withClient(command, (client) =>
    printList(options, {
      schema: ListRunsResponseSchema,
      fetch: (page) => client.tasks.listRuns(page),
      rowsOf: (reply) => reply.runs,
      columns: {
        ID: (run) => run.id,
        NAME: (run) => run.name,
        TASKS: describeCounts,
        CALLER: (run) => run.caller?.name,
        SUBMITTED: (run) => relativeTime(run.createdAt),
      },
      empty: "No runs yet. Start one with `tapfleet run FILE`.",
    }),
  );
}

function cancelRun(
  runId: string,
  { reason, json }: { reason?: string; json?: boolean },
  command: Command,
): Promise<void> {
  return withClient(command, async (client) => {
    const reply = await client.tasks.cancelRun({ runId, reason });
    if (json) return printJson(CancelRunResponseSchema, reply);
    print(`${runId}: ${describeCounts(reply.run)}`);
    if (reply.run?.taskCounts["running"]) remark("Running tasks end once their agents stop them.");
  });
}

/** A wrong id, address or report path fails here, before any outage would be waited out. */
async function withRun(
  command: Command,
  runId: string,
  use: (found: Omit<Attendance, "leave">) => Promise<void>,
): Promise<void> {
  const options = command.opts<OutputOptions>();
  await checkOutputs(options);
  await withClient(command, async (client: TapfleetClient) => {
    const { run = create(RunSchema) } = await client.tasks.getRun({ runId });
    await use({ client, run, options, suggest: suggesterFor(command) });
  });
}

function describeCounts(run: Run | undefined): string {
  return Object.entries(run?.taskCounts ?? {})
    .map(([state, count]) => `${count} ${state}`)
    .join(", ");
}
