import type { DescEnum } from "@bufbuild/protobuf";
import { type Timestamp, timestampDate } from "@bufbuild/protobuf/wkt";
import { enumName } from "../../core/enum-names.js";
import {
  ConnectivitySchema,
  type Device,
  EnrollmentMethodSchema,
  type Epoch,
  HealthSchema,
  type Host,
  LifecycleSchema,
  type Ref,
} from "../../gen/tapfleet/v1/fleet_pb.js";
import { type Columns, print, printTable, relativeTime } from "../output.js";

// How hosts and devices are shown, wherever they are.

/** An enum value as people type it, such as `site-operator`. */
export function word(schema: DescEnum, value: number): string {
  return enumName(schema, value).replaceAll("_", "-");
}

export function named(ref: Ref | { id: string; name: string } | undefined): string {
  return ref ? `${ref.name} (${ref.id})` : "";
}

/** As `tenant/site`, which any `--site` takes. */
export function placeOf(owned: { tenant?: Ref; site?: Ref }): string {
  return `${owned.tenant?.name}/${owned.site?.name}`;
}

export function utcTime(time: Timestamp | undefined): string {
  return time ? timestampDate(time).toISOString().replace(/\.\d+/, "") : "";
}

export const stateColumns: Columns<Host | Device> = {
  LIFECYCLE: (row) => word(LifecycleSchema, row.lifecycle),
  CONNECTIVITY: (row) => word(ConnectivitySchema, row.connectivity),
  HEALTH: (row) => word(HealthSchema, row.health),
};

export function stateFields(row: Host | Device): Record<string, string> {
  return {
    Site: placeOf(row),
    "Enrolled by": word(EnrollmentMethodSchema, row.enrollmentMethod),
    Epoch: row.epochId,
    Lifecycle: word(LifecycleSchema, row.lifecycle),
    Connectivity: word(ConnectivitySchema, row.connectivity),
    Health: [word(HealthSchema, row.health), row.healthReason].filter(Boolean).join(": "),
    "Last heartbeat": relativeTime(row.lastHeartbeatAt),
  };
}

/** A table under a thing's fields, if it has rows. */
export function printSection<Row>(rows: readonly Row[], columns: Columns<Row>): void {
  if (rows.length === 0) return;
  print("");
  printTable(rows, columns);
}

export function printEpochs(epochs: Epoch[]): void {
  printSection(epochs, {
    EPOCH: (epoch) => epoch.id,
    SITE: placeOf,
    "ENROLLED BY": (epoch) => word(EnrollmentMethodSchema, epoch.enrollmentMethod),
    STARTED: (epoch) => utcTime(epoch.startedAt),
    ENDED: (epoch) => utcTime(epoch.endedAt),
    "ENDED BY": (epoch) => epoch.endedBy,
  });
}
