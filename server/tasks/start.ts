import { newId } from "../../core/ids.js";
import { insertLeases } from "../dispatch/leases.js";
import { record } from "../events/record.js";
import { byId } from "../storage/reader.js";
import { type DeviceRow, flag, type HostRow } from "../storage/rows.js";
import type { Transaction } from "../storage/transaction.js";
import type { AttemptRow, LeaseRow, QueueRow, TaskRow } from "../storage/work-rows.js";
import { subjectOf } from "./settle.js";
import { lockTasks, saveTasks } from "./task-rows.js";

/** An entry that has been taken off the queue, and the idle device that is to have it. */
export interface Placement {
  entry: QueueRow;
  device: DeviceRow;
  claimId: string;
}

export async function startAttempts(
  tx: Transaction,
  host: HostRow,
  placements: Placement[],
): Promise<LeaseRow[]> {
  const tasks = byId(
    await lockTasks(
      tx,
      placements.map(({ entry }) => entry.id),
    ),
  );
  const started = placements.flatMap((placement) => {
    const task = tasks.get(placement.entry.id);
    return task?.state === "queued" ? [start(tx, host, task, placement)] : [];
  });
  await saveTasks(
    tx,
    started.map(({ task }) => task),
  );
  await tx.insert(
    "attempts",
    started.map(({ attempt }) => attempt),
  );
  return insertLeases(
    tx,
    started.map(({ lease }) => lease),
  );
}

function start(
  tx: Transaction,
  host: HostRow,
  queued: TaskRow,
  { entry, device, claimId }: Placement,
): { task: TaskRow; attempt: AttemptRow; lease: Omit<LeaseRow, "fence"> } {
  const place = {
    site_id: device.site_id,
    host_id: host.id,
    device_id: device.id,
    device_name: device.name,
  };
  const task: TaskRow = {
    ...queued,
    ...place,
    host_name: host.name,
    state: "running",
    attempt_count: queued.attempt_count + 1,
    started_at: queued.started_at ?? tx.nowMs,
  };
  const shared = {
    ...place,
    tenant_id: task.tenant_id,
    epoch_id: device.epoch_id ?? "",
    started_at: tx.nowMs,
    ended_at: null,
  };
  const attempt: AttemptRow = {
    ...shared,
    id: newId("att"),
    task_id: task.id,
    run_id: task.run_id,
    number: task.attempt_count,
    lease_id: newId("lea"),
    state: "running",
    message: "",
    steps: null,
    reported: 0,
    stale: 0,
    requeued: 0,
  };
  const lease: Omit<LeaseRow, "fence"> = {
    ...shared,
    id: attempt.lease_id,
    kind: "task",
    work_id: task.id,
    holder_id: attempt.id,
    lane: entry.lane,
    selector: entry.selector,
    claim_id: claimId,
    caller_id: task.caller_id,
    caller_name: task.caller_name,
    process_number: host.process_number,
    // If it may run again once lost, this attempt has to have stopped by then.
    stops_on_expiry: flag(task.retry_lost === 1 && task.retries_used < task.retries),
    expires_at: tx.nowMs + tx.settings.leaseMs,
    deadline_at: tx.nowMs + task.run_timeout_ms,
    end_reason: "",
  };
  record(tx, "task.started", subjectOf(attempt), {
    from: "queued",
    to: "running",
    reason: `for ${task.caller_name}`,
  });
  return { task, attempt, lease };
}
