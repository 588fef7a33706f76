import { create } from "@bufbuild/protobuf";
import type { Command } from "commander";
import type { TapfleetClient } from "../../client/client.js";
import { saveArtifacts } from "../../client/runs/downloads.js";
import { Persistence } from "../../client/runs/persistence.js";
import { collectResults, readTask, type TaskResult } from "../../client/runs/results.js";
import { missingArtifactsOf } from "../../client/runs/steps.js";
import { TapfleetError } from "../../core/error.js";
import {
  GetArtifactResponseSchema,
  ListArtifactsResponseSchema,
} from "../../gen/tapfleet/v1/artifact_service_pb.js";
import { ArtifactSchema } from "../../gen/tapfleet/v1/task_pb.js";
import { addConnectionOptions, withClient } from "../connection.js";
import { addListOptions, type ListOptions, printList } from "../listing.js";
import { nonEmpty } from "../options.js";
import { print, printFields, printJson, relativeTime, remark } from "../output.js";
import { checkFolder } from "../runs/outputs.js";

export function define(artifact: Command): void {
  const list = artifact
    .command("list")
    .description("list artifacts, newest first")
    .option("--run <id>", "only those of this run", nonEmpty("--run"))
    .option("--task <id>", "only those of this task", nonEmpty("--task"));
  addListOptions(list, 50).action(listArtifacts);

  artifact
    .command("get")
    .description("describe an artifact")
    .argument("<artifact>", "the artifact's id")
    .option("--json", "print the reply as protobuf JSON")
    .action(getArtifact);

  artifact
    .command("download")
    .description("save one artifact, or all of a task or a run, and print their paths")
    .argument("<id>", "the id of an artifact, a task or a run")
    .option("--dir <dir>", "the folder to save in", nonEmpty("--dir"), "tapfleet-artifacts")
    .action(download);

  for (const command of artifact.commands) addConnectionOptions(command);
}

function listArtifacts(
  options: ListOptions & { run?: string; task?: string },
  command: Command,
): Promise<void> {
  const filter = { runId: options.run, taskId: options.task };
  return withClient(command, (client) =>
    printList(options, {
      schema: ListArtifactsResponseSchema,
      fetch: (page) => client.artifacts.listArtifacts({ ...page, ...filter }),
      rowsOf: (reply) => reply.artifacts,
      columns: {
        ID: (artifact) => artifact.id,
        NAME: (artifact) => artifact.name,
        BYTES: (artifact) => String(artifact.sizeBytes),
        TASK: (artifact) => artifact.taskId,
        EXPIRES: (artifact) => relativeTime(artifact.expiresAt),
      },
      empty: "No artifacts. A failure or a takeScreenshot step leaves some.",
    }),
  );
}

function getArtifact(
  artifactId: string,
  options: { json?: boolean },
  command: Command,
): Promise<void> {
  return withClient(command, async (client) => {
    const reply = await client.artifacts.getArtifact({ artifactId });
    if (options.json) return printJson(GetArtifactResponseSchema, reply);
    const { artifact = create(ArtifactSchema) } = reply;
    printFields({
      id: artifact.id,
      name: artifact.name,
      type: artifact.contentType,
      bytes: String(artifact.sizeBytes),
      sha256: artifact.sha256,
      task: artifact.taskId,
      attempt: artifact.attemptId,
      uploaded: relativeTime(artifact.createdAt),
      expires: relativeTime(artifact.expiresAt),
    });
  });
}

async function download(id: string, { dir }: { dir: string }, command: Command): Promise<void> {
  await checkFolder("--dir", dir);
  await withClient(command, async (client) => {
    const persistence = new Persistence({
      onOutage: (error) => remark(`${error.message}. Retrying.`),
    });
    const results = await findArtifacts(client, id, persistence);
    const { paths, problems } = await saveArtifacts(client, results, dir, persistence);
    for (const path of [...paths.values()].sort()) print(path);
    for (const { task, attempts } of results) {
      for (const name of attempts.flatMap(missingArtifactsOf)) {
        remark(`${name} of ${task.id} has not reached the server, or has expired.`);
      }
    }
    if (problems.length > 0) throw new TapfleetError("data_loss", problems.join("\n"));
    if (paths.size === 0) remark(`${id} has no artifacts.`);
  });
}

async function findArtifacts(
  client: TapfleetClient,
  id: string,
  persistence: Persistence,
): Promise<TaskResult[]> {
  if (id.startsWith("task_")) return [await readTask(client, id)];
  if (id.startsWith("run_")) {
    // A server that is not there to begin with is reported, not waited for.
    await client.tasks.getRun({ runId: id });
    return (await collectResults(client, id, { persistence })).tasks;
  }
  const { artifact = create(ArtifactSchema) } = await client.artifacts.getArtifact({
    artifactId: id,
  });
  const { task, attempts } = await readTask(client, artifact.taskId);
  const own = attempts.filter((attempt) => attempt.id === artifact.attemptId);
  return [
    { task, attempts: own.map((attempt) => ({ ...attempt, steps: [], artifacts: [artifact] })) },
  ];
}
