import { Availability } from "../../gen/tapfleet/v1/fleet_pb.js";
import { toPrincipal } from "../access/scope.js";
import { availabilityOf, isInService } from "../fleet/status.js";
import type { Reader } from "../storage/reader.js";
import type { TaskRow } from "../storage/work-rows.js";
import { describeAvailability, usableDevices } from "./targets.js";
import { selectorOf } from "./task-rows.js";

/** Tasks with the same key wait for the same reason. */
export function waitKey(task: TaskRow): string {
  return task.awaits_turn
    ? ""
    : [task.tenant_id, task.caller_id, task.bound ? task.device_id : task.selector].join();
}

/** Why these queued tasks wait, by `waitKey`. It is worked out when asked, so it is never out of date. */
export async function waitReasons(
  db: Reader,
  tasks: Iterable<TaskRow>,
): Promise<Map<string, string>> {
  const reasons = new Map([["", "waiting for the flow before it"]]);
  for (const task of tasks) {
    const key = waitKey(task);
    if (task.state === "queued" && !reasons.has(key)) reasons.set(key, await explain(db, task));
  }
  return reasons;
}

async function explain(db: Reader, task: TaskRow): Promise<string> {
  const row = await db.from("principals").where("id", task.caller_id).first();
  if (!row) return "its caller is gone";
  const caller = toPrincipal(row);
  if (caller.maxDevices > 0) {
    const held = await db
      .from("leases")
      .where({ caller_id: caller.id, ended_at: null })
      .pluck("id");
    if (held.length >= caller.maxDevices)
      return `its key already holds its limit of ${caller.maxDevices}`;
  }

  const counts = new Map<Availability, number>();
  let unwell = "";
  for await (const view of usableDevices(db, {
    tenantId: task.tenant_id,
    selector: selectorOf(task),
    caller,
  })) {
    const availability = availabilityOf(db, view);
    if (isInService(availability)) return "waiting its turn: matching devices are busy";
    counts.set(availability, (counts.get(availability) ?? 0) + 1);
    if (availability === Availability.UNHEALTHY)
      unwell ||= ` (${view.name}: ${view.health_reason})`;
  }
  if (counts.size === 0) return "no enrolled device matches";
  const states = [...counts].map(
    ([availability, count]) => `${count} ${describeAvailability(availability)}`,
  );
  return `no matching device is available: ${states.join(", ")}${unwell}`;
}
