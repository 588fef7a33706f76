import { create } from "@bufbuild/protobuf";
import type { ListArtifactsRequest } from "../../gen/tapfleet/v1/artifact_service_pb.js";
import { type Artifact, ArtifactSchema } from "../../gen/tapfleet/v1/task_pb.js";
import { inScope, notFound, type Principal } from "../access/scope.js";
import { narrowArtifacts } from "../access/work-reach.js";
import { readPage } from "../storage/paging.js";
import type { Reader } from "../storage/reader.js";
import { timestampOf } from "../storage/times.js";
import type { ArtifactRow } from "../storage/work-rows.js";
import { findRun } from "../tasks/runs.js";
import { findTask } from "../tasks/task-rows.js";

export async function listArtifacts(
  db: Reader,
  caller: Principal,
  request: ListArtifactsRequest,
): Promise<{ artifacts: Artifact[]; nextCursor: string }> {
  const query = inScope(db.from("artifacts"), caller);
  if (request.runId) query.where("run_id", (await findRun(db, caller, request.runId)).id);
  if (request.taskId) query.where("task_id", (await findTask(db, caller, request.taskId)).id);
  await narrowArtifacts(db, caller, { query, isNarrow: Boolean(request.runId || request.taskId) });
  const { rows, nextCursor } = await readPage(query, request, "desc");
  return { artifacts: rows.map(toArtifact), nextCursor };
}

export async function findArtifact(
  db: Reader,
  caller: Principal,
  id: string,
): Promise<ArtifactRow> {
  const query = inScope(db.from("artifacts"), caller).where({ id });
  await narrowArtifacts(db, caller, { query, isNarrow: true });
  const row = await query.first();
  if (!row) throw notFound("artifact", id);
  return row;
}

export function toArtifact(row: ArtifactRow): Artifact {
  return create(ArtifactSchema, {
    id: row.id,
    taskId: row.task_id,
    attemptId: row.attempt_id,
    name: row.name,
    contentType: row.content_type,
    sizeBytes: BigInt(row.size_bytes),
    sha256: row.sha256,
    createdAt: timestampOf(row.created_at),
    expiresAt: timestampOf(row.expires_at),
  });
}
