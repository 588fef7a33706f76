import { enumName } from "../../core/enum-names.js";
import { TapfleetError } from "../../core/error.js";
import { checkSelector, describeSelector, type SelectorFields } from "../../core/selector.js";
import { ErrorReason } from "../../gen/tapfleet/v1/error_pb.js";
import { AvailabilitySchema } from "../../gen/tapfleet/v1/fleet_pb.js";
import type { SubmitRunRequest } from "../../gen/tapfleet/v1/task_service_pb.js";
import type { Principal } from "../access/scope.js";
import { findTenant } from "../access/tenants.js";
import { type Demand, mayUse, wouldMatch } from "../dispatch/eligibility.js";
import { type DeviceView, toCandidate } from "../fleet/device-view.js";
import { resolveSelector, walkLikelyMatches } from "../fleet/selection.js";
import { availabilityOf, isInService } from "../fleet/status.js";
import type { Reader } from "../storage/reader.js";
import type { Transaction } from "../storage/transaction.js";
import type { TaskSpec } from "./store-run.js";

/** Where one copy of a run's flows is to go. */
export interface Target {
  place: Pick<
    TaskSpec,
    "selector" | "site_id" | "device_id" | "device_name" | "host_id" | "host_name"
  >;
  notRunBecause?: string;
}

/** One target for the selector as a whole or, with `all_devices`, one for each device that matches. */
export async function chooseTargets(
  tx: Transaction,
  caller: Principal,
  request: SubmitRunRequest,
): Promise<{ tenantId: string; targets: Target[] }> {
  const chosen = request.tenant ? (await findTenant(tx, caller, request.tenant)).id : undefined;
  const scope = chosen ? { ...caller, tenantId: chosen, allTenants: false } : caller;
  const resolved = await resolveSelector(tx, scope, request.selector, {
    deviceMayBeAbsent: request.wait,
  });
  const { selector, tenantId = scope.tenantId } = resolved;
  // An unpair or transfer of what is named waits for this commit, and so finds the tasks to cancel.
  if (resolved.hostId)
    await tx.from("hosts").where("id", resolved.hostId).forKeyShare().select("id");

  const demand = { tenantId, selector, caller };
  const single = [
    { place: { selector: JSON.stringify(selector), site_id: resolved.siteId ?? null } },
  ];
  if (request.wait && !request.allDevices) return { tenantId, targets: single };

  const targets: Target[] = [];
  for await (const view of usableDevices(tx, demand)) {
    if (!request.allDevices) return { tenantId, targets: single };
    targets.push(targetFor(tx, view, request.wait));
  }
  if (targets.length === 0)
    throw await noMatch(tx, demand, checkSelector(request.selector), request.allDevices);
  return { tenantId, targets };
}

/** The enrolled devices that this work may use, whatever state they are in. */
export async function* usableDevices(
  db: Reader,
  demand: Demand,
  test = mayUse,
): AsyncIterable<DeviceView> {
  const scope = { tenantId: demand.tenantId, allTenants: false, siteIds: demand.caller.siteIds };
  for await (const view of walkLikelyMatches(db, scope, demand.selector)) {
    if (test(demand, toCandidate(view))) yield view;
  }
}

function targetFor(db: Reader, view: DeviceView, wait: boolean): Target {
  const availability = availabilityOf(db, view);
  const place = {
    selector: JSON.stringify(checkSelector({ device: view.id })),
    site_id: view.site_id,
    device_id: view.id,
    device_name: view.name,
    host_id: view.host_id,
    host_name: view.host_name,
  };
  if (wait || isInService(availability)) return { place };
  return { place, notRunBecause: `the device is ${describeAvailability(availability)}` };
}

export function describeAvailability(availability: number): string {
  return enumName(AvailabilitySchema, availability).replace("maintenance", "in maintenance");
}

async function noMatch(
  db: Reader,
  demand: Demand,
  written: SelectorFields,
  allDevices: boolean,
): Promise<TapfleetError> {
  const asked = describeSelector(written);
  let problem = `no enrolled device that you may use matches ${asked}; see \`tapfleet device list\`${allDevices ? "" : ", or pass --wait to queue until one does"}`;
  for await (const view of usableDevices(db, demand, wouldMatch)) {
    problem = `only self-service devices match ${asked}, and they get only work that names them; pass --device ${view.id} or --select site=${view.site_id}`;
    break;
  }
  return new TapfleetError("failed_precondition", problem, {
    reason: ErrorReason.NO_MATCHING_DEVICE,
    field: "selector",
  });
}
