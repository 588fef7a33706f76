import { matchesSelector, type SelectorFields } from "../../core/selector.js";
import type { Principal } from "../access/scope.js";
import type { Candidate } from "../fleet/device-view.js";

/** Work that wants a device. */
export interface Demand {
  tenantId: string;
  selector: SelectorFields;
  /** As they are now, not as they were when they submitted. */
  caller: Principal;
}

/** The one test of whether work may go to a device, for submits, the dispatcher and claims alike. */
export function mayUse(demand: Demand, device: Candidate): boolean {
  return wouldMatch(demand, device) && (!device.isolated || names(demand.selector, device));
}

/** As `mayUse`, but for the rule that keeps work away from self-service hosts. */
export function wouldMatch({ tenantId, selector, caller }: Demand, device: Candidate): boolean {
  return (
    device.tenantId === tenantId &&
    caller.permissions.includes("run") &&
    (caller.allTenants || caller.tenantId === tenantId) &&
    (caller.siteIds?.includes(device.siteId) ?? true) &&
    (!caller.selector || matchesSelector(caller.selector, device)) &&
    matchesSelector(selector, device)
  );
}

/** By id only: a stranger chooses their device's name and labels. */
function names(selector: SelectorFields, device: Candidate): boolean {
  return (
    selector.device === device.id ||
    selector.host === device.hostId ||
    selector.site === device.siteId
  );
}
