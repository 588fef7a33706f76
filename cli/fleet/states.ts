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
import { relativeTime, utcTime, word } from "../format.js";
import { type Columns, printSection } from "../output.js";

// How hosts and devices are shown, wherever they are.

/** As `tenant/site`, which any `--site` takes. */
export function placeOf(owned: { tenant?: Ref; site?: Ref }): string {
  return `${owned.tenant?.name}/${owned.site?.name}`;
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
