import { looksLikeId } from "../../core/ids.js";
import type { Selectable, SelectorFields } from "../../core/selector.js";
import type { Query, Reader } from "../storage/reader.js";
import type { DeviceRow, Flag, Json, LifecycleName } from "../storage/rows.js";
import type { Facts, Labels } from "./metadata.js";

/** A device with everything that bears on whether it can take work. */
export interface DeviceView extends DeviceRow {
  isolated: Flag;
  host_name: string;
  host_tenant_id: string;
  host_lifecycle: LifecycleName;
  rotation_required: Flag;
  contested_until: number;
  host_phase: string | null;
  host_beat: number | null;
  /** From the device's last report in its present epoch. */
  beat: number | null;
  reported_at: number | null;
  health: string | null;
  health_reason: string | null;
  probing: Flag | null;
  vitals: Json | null;
  lease_id: string | null;
  holder_id: string | null;
  holder_name: string | null;
}

/** A device as the rules of dispatch see it. */
export interface Candidate extends Selectable {
  tenantId: string;
  isolated: boolean;
  /** Why it can install no build, if so. */
  cannotInstall: string;
  /** By lane. It leaves that lane's tasks up to this id to other devices. */
  failedInstalls: Record<string, string>;
}

/** Qualify the device's own columns in conditions, as in `devices.id`. */
export function deviceViews(db: Reader): Query<DeviceView> {
  return db
    .from("devices")
    .join("sites", "sites.id", "devices.site_id")
    .join("hosts", "hosts.id", "devices.host_id")
    .leftJoin("host_reports", "host_reports.id", "devices.host_id")
    .joinRaw(
      "left join device_reports report on report.id = devices.id and report.epoch_id = devices.epoch_id",
    )
    .joinRaw("left join leases on leases.device_id = devices.id and leases.ended_at is null")
    .select("devices.*", "sites.isolated", "leases.id as lease_id")
    .select("leases.caller_id as holder_id", "leases.caller_name as holder_name")
    .select(
      "hosts.name as host_name",
      "hosts.tenant_id as host_tenant_id",
      "hosts.lifecycle as host_lifecycle",
    )
    .select("hosts.rotation_required", "hosts.contested_until")
    .select("host_reports.phase as host_phase", "host_reports.beat as host_beat")
    .select("report.beat", "report.reported_at", "report.health", "report.health_reason")
    .select("report.probing", "report.vitals") as unknown as Query<DeviceView>;
}

export function failedInstallsOf({ failed_installs }: DeviceRow): Candidate["failedInstalls"] {
  return failed_installs ? (JSON.parse(failed_installs) as Candidate["failedInstalls"]) : {};
}

export function toCandidate(view: DeviceView): Candidate {
  return Object.assign(toSelectable(view), {
    tenantId: view.tenant_id,
    isolated: view.isolated === 1,
    failedInstalls: failedInstallsOf(view),
  });
}

export type SelectableRow = Pick<
  DeviceRow,
  "id" | "name" | "host_id" | "site_id" | "facts" | "labels"
>;

export function toSelectable(row: SelectableRow): Selectable & Pick<Facts, "cannotInstall"> {
  const { model, iosVersion, cannotInstall } = JSON.parse(row.facts) as Facts;
  return {
    id: row.id,
    name: row.name,
    hostId: row.host_id,
    siteId: row.site_id,
    model,
    iosVersion,
    cannotInstall,
    labels: JSON.parse(row.labels) as Labels,
  };
}

/** Narrows to the devices that may match. `matchesSelector` gives the verdict. */
export function narrowBySelector<Row extends DeviceRow>(
  query: Query<Row>,
  selector: SelectorFields,
): Query<Row> {
  if (selector.device) {
    query.where(looksLikeId(selector.device) ? "devices.id" : "devices.name", selector.device);
  }
  if (selector.host) query.where("devices.host_id", selector.host);
  if (selector.site) query.where("devices.site_id", selector.site);
  const find = query.client.dialect === "sqlite3" ? "instr" : "strpos";
  for (const [key, value] of Object.entries(selector.labels)) {
    query.whereRaw(`${find}(devices.labels, ?) > 0`, [
      JSON.stringify({ [key]: value }).slice(1, -1),
    ]);
  }
  return query;
}
