import { create, fromBinary } from "@bufbuild/protobuf";
import { FlowSchema } from "../../gen/tapfleet/v1/flow_pb.js";
import { type Grant, GrantSchema } from "../../gen/tapfleet/v1/host_service_pb.js";
import { byId, type Reader } from "../storage/reader.js";
import type { LeaseRow, RunRow, TaskRow } from "../storage/work-rows.js";

type Work = Pick<TaskRow, "id" | "secrets"> &
  Pick<RunRow, "variables" | "skips"> & { body: Buffer };

/** What a host is sent for its leases. This is the only way out for a run's variables and secrets. */
export async function grantsFor(db: Reader, leases: LeaseRow[]): Promise<Grant[]> {
  if (leases.length === 0) return [];
  const works = byId<Work>(
    await db
      .from("tasks")
      .join("runs", "runs.id", "tasks.run_id")
      .join("flows", "flows.id", "tasks.flow_id")
      .whereIn(
        "tasks.id",
        leases.map((lease) => lease.work_id),
      )
      .select("tasks.id", "secrets", "variables", "skips", "body"),
  );
  return leases.flatMap((lease) => {
    const work = works.get(lease.work_id);
    if (!work) return [];
    const task = {
      taskId: work.id,
      attemptId: lease.holder_id,
      flow: fromBinary(FlowSchema, work.body),
      variables: JSON.parse(work.variables) as Record<string, string>,
      secrets: JSON.parse(work.secrets ?? "{}") as Record<string, string>,
      skips: JSON.parse(work.skips) as string[],
    };
    return create(GrantSchema, {
      claimId: lease.claim_id,
      leaseId: lease.id,
      fence: BigInt(lease.fence),
      stopsOnExpiry: lease.stops_on_expiry === 1,
      deadlineMs: Math.max(0, lease.deadline_at - db.nowMs),
      work: { case: "task", value: task },
    });
  });
}
