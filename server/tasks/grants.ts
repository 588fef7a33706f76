import { fromBinary, type MessageInitShape } from "@bufbuild/protobuf";
import { FlowSchema } from "../../gen/tapfleet/v1/flow_pb.js";
import type { TaskWorkSchema } from "../../gen/tapfleet/v1/host_service_pb.js";
import { toApp } from "../apps/read.js";
import type { NewLease } from "../dispatch/placement.js";
import { byId, type Reader } from "../storage/reader.js";
import type { RunRow, TaskRow } from "../storage/work-rows.js";

type Stored = Pick<TaskRow, "id" | "run_id" | "secrets"> &
  Pick<RunRow, "variables" | "skips" | "app_id"> & { body: Buffer };
type Work = { case: "task"; value: MessageInitShape<typeof TaskWorkSchema> };

/** What a host is sent for its leases. This is the only way out for a run's variables and secrets. */
export async function taskWork(db: Reader, leases: NewLease[]): Promise<Map<string, Work>> {
  const attemptIds = new Map(leases.map((lease) => [lease.work_id, lease.holder_id]));
  const rows: Stored[] = await db
    .from("tasks")
    .join("runs", "runs.id", "tasks.run_id")
    .join("flows", "flows.id", "tasks.flow_id")
    .whereIn("tasks.id", [...attemptIds.keys()])
    .select("tasks.id", "tasks.run_id", "secrets", "variables", "skips", "body", "app_id");
  const appIds = rows.flatMap((row) => row.app_id ?? []);
  const builds = appIds.length > 0 ? await db.from("apps").whereIn("id", appIds) : [];
  const apps = byId(builds.map(toApp));
  const workOf = (row: Stored): Work => ({
    case: "task",
    value: {
      taskId: row.id,
      runId: row.run_id,
      attemptId: attemptIds.get(row.id),
      flow: fromBinary(FlowSchema, row.body),
      variables: JSON.parse(row.variables) as Record<string, string>,
      secrets: JSON.parse(row.secrets ?? "{}") as Record<string, string>,
      skips: JSON.parse(row.skips) as string[],
      app: apps.get(row.app_id ?? ""),
    },
  });
  return new Map(rows.map((row) => [row.id, workOf(row)]));
}
