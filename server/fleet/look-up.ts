import { findByReference } from "../access/references.js";
import { inScope, type Scope } from "../access/scope.js";
import type { Reader } from "../storage/reader.js";
import type { DeviceRow, HostRow } from "../storage/rows.js";

/**
 * A name that has been used again means the live one, and one's own tenant's before another's. But
 * a stranger chooses a self-service host's names, so they never take the place of anyone else's.
 */
function preferences(scope: Scope): ((row: HostRow | DeviceRow) => boolean)[] {
  return [
    (row) => row.enrollment_method !== "self_service",
    (row) => row.lifecycle !== "retired",
    (row) => row.lifecycle !== "unpaired",
    (row) => row.tenant_id === scope.tenantId,
  ];
}

export function findHost(db: Reader, scope: Scope, reference: string): Promise<HostRow> {
  return findByReference<HostRow>(inScope(db.from("hosts"), scope), reference, {
    kind: "host",
    parent: ["site_id", "sites"],
    prefer: preferences(scope),
  });
}

export function findDevice(db: Reader, scope: Scope, reference: string): Promise<DeviceRow> {
  return findByReference<DeviceRow>(inScope(db.from("devices"), scope), reference, {
    kind: "device",
    parent: ["host_id", "hosts"],
    prefer: preferences(scope),
  });
}

/** Also takes the id of a host that has been transferred away, whose past is still its old owner's. */
export async function hostIdInHistory(
  db: Reader,
  scope: Scope,
  reference: string,
): Promise<string> {
  const owned = await inScope(db.from("epochs"), scope).where("host_id", reference).first();
  return owned ? reference : (await findHost(db, scope, reference)).id;
}

export async function deviceIdInHistory(
  db: Reader,
  scope: Scope,
  reference: string,
): Promise<string> {
  const owned = await inScope(db.from("epochs"), scope).where("device_id", reference).first();
  return owned ? reference : (await findDevice(db, scope, reference)).id;
}
