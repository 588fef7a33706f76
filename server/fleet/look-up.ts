import { TapfleetError } from "../../core/error.js";
import { findByReference } from "../access/references.js";
import { inScope, notFound, type Scope } from "../access/scope.js";
import type { Reader } from "../storage/reader.js";
import type { DeviceRow, HostRow } from "../storage/rows.js";
import type { Transaction } from "../storage/transaction.js";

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

/** The strongest lock, for lifecycle changes: it also waits for submits that name the host. */
export async function lockHostById(tx: Transaction, id: string): Promise<HostRow> {
  const host = await tx.from("hosts").where({ id }).forUpdate().first();
  if (!host) throw notFound("host", id);
  return host;
}

/** The scope is checked again under the lock, since the host may have been transferred meanwhile. */
export async function lockHostInScope(
  tx: Transaction,
  scope: Scope,
  reference: string,
): Promise<HostRow> {
  const { id } = await findHost(tx, scope, reference);
  const host = await inScope(tx.from("hosts"), scope).where({ id }).forUpdate().first();
  if (!host) throw notFound("host", reference);
  return host;
}

/** Locks a device by locking its host, and `alsoHostId` with it in a fixed order. */
export async function lockDeviceInScope(
  tx: Transaction,
  scope: Scope,
  reference: string,
  alsoHostId?: string,
): Promise<{ device: DeviceRow; host: HostRow }> {
  const found = await findDevice(tx, scope, reference);
  const ids = [found.host_id, alsoHostId ?? found.host_id];
  const hosts = await tx.from("hosts").whereIn("id", ids).orderBy("id").forUpdate();
  const device = await findDevice(tx, scope, found.id);
  const host = hosts.find(({ id }) => id === device.host_id);
  if (!host)
    throw new TapfleetError(
      "aborted",
      `device "${device.name}" has just been transferred; try again`,
    );
  return { device, host };
}
