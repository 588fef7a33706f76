import { create } from "@bufbuild/protobuf";
import { type Command, Option } from "commander";
import { describeStep } from "../../client/runs/steps.js";
import { durationMsOf, phoneOf } from "../../client/runs/verdict.js";
import { formatDuration } from "../../core/duration.js";
import { enumName, enumValue } from "../../core/enum-names.js";
import { checkSelector, describeSelector } from "../../core/selector.js";
import {
  type Attempt,
  type Task,
  TaskSchema,
  TaskState,
  TaskStateSchema,
} from "../../gen/tapfleet/v1/task_pb.js";
import {
  CancelTaskResponseSchema,
  GetTaskResponseSchema,
  ListTasksResponseSchema,
} from "../../gen/tapfleet/v1/task_service_pb.js";
import { addConnectionOptions, withClient } from "../connection.js";
import { addListOptions, type ListOptions, printList } from "../listing.js";
import { nonEmpty } from "../options.js";
import { print, printFields, printJson, relativeTime } from "../output.js";
import { fit } from "../runs/screen.js";

interface TaskFilter {
  run?: string;
  device?: string;
  state?: string;
}

const states = TaskStateSchema.values.map(({ number }) => enumName(TaskStateSchema, number));
const messageColumns = 80;

export function define(task: Command): void {
  const list = task
    .command("list")
    .description("list tasks, newest first")
    .option("--run <id>", "only those of this run", nonEmpty("--run"))
    .option("--device <id>", "only those on this device", nonEmpty("--device"))
    .addOption(new Option("--state <state>", "only those in this state").choices(states.slice(1)));
  addListOptions(list, 50).action(listTasks);

  const onTask = (name: string, summary: string): Command =>
    task
      .command(name)
      .description(summary)
      .argument("<task>", "the task's id")
      .option("--json", "print the reply as protobuf JSON");
  onTask("get", "show a task with its attempts, steps and artifacts").action(getTask);
  onTask("cancel", "cancel one task")
    .option("--reason <text>", "shown with the task")
    .action(cancelTask);

  for (const command of task.commands) addConnectionOptions(command);
}

function listTasks(options: ListOptions & TaskFilter, command: Command): Promise<void> {
  const { run: runId, device } = options;
  const state = enumValue(TaskStateSchema, options.state ?? null);
  return withClient(command, (client) =>
    printList(options, {
      schema: ListTasksResponseSchema,
      fetch: (page) => client.tasks.listTasks({ ...page, runId, device, state }),
      rowsOf: (reply) => reply.tasks,
      columns: {
        ID: (task) => task.id,
        FLOW: (task) => task.name,
        STATE: stateOf,
        DEVICE: phoneOf,
        TIME: timeOf,
        SUBMITTED: (task) => relativeTime(task.createdAt),
        MESSAGE: (task) => fit(task.message, messageColumns),
      },
      empty: "No tasks match. Start some with `tapfleet run FILE`.",
    }),
  );
}

function getTask(taskId: string, options: { json?: boolean }, command: Command): Promise<void> {
  return withClient(command, async (client) => {
    const reply = await client.tasks.getTask({ taskId });
    if (options.json) return printJson(GetTaskResponseSchema, reply);
    const { task = create(TaskSchema), attempts } = reply;
    printFields({
      id: task.id,
      run: task.runId,
      flow: task.name,
      file: task.path,
      state: stateOf(task),
      message: task.message,
      selector: describeSelector(checkSelector(task.selector)),
      device: phoneOf(task),
      priority: task.priority || undefined,
      caller: task.caller?.name,
      submitted: relativeTime(task.createdAt),
      time: timeOf(task),
    });
    for (const attempt of attempts) printAttempt(attempt);
  });
}

function printAttempt(attempt: Attempt): void {
  const facts = [
    enumName(TaskStateSchema, attempt.state),
    timeOf(attempt),
    attempt.requeued && "requeued with the phone untouched",
    attempt.stale && "too late to count",
    attempt.message,
  ];
  print(
    "",
    `Attempt ${attempt.number} on ${attempt.device?.name}: ${facts.filter(Boolean).join(", ")}`,
  );
  for (const step of attempt.steps) print(`  ${describeStep(step)}`);
  for (const { id, name } of attempt.artifacts) print(`  artifact  ${id}  ${name}`);
}

function cancelTask(
  taskId: string,
  options: { reason?: string; json?: boolean },
  command: Command,
): Promise<void> {
  return withClient(command, async (client) => {
    const reply = await client.tasks.cancelTask({ taskId, reason: options.reason });
    if (options.json) printJson(CancelTaskResponseSchema, reply);
    else print(`${taskId}: ${stateOf(reply.task ?? create(TaskSchema))}`);
  });
}

function stateOf({ state, flaky, cancelRequested }: Task): string {
  const name = enumName(TaskStateSchema, state);
  if (state === TaskState.RUNNING && cancelRequested) return `${name} (cancelling)`;
  return flaky ? `${name} (flaky)` : name;
}

function timeOf(work: Task | Attempt): string {
  return work.startedAt && work.endedAt ? formatDuration(durationMsOf(work)) : "";
}
