import { enumName } from "../../core/enum-names.js";
import { invalid, TapfleetError } from "../../core/error.js";
import { newId } from "../../core/ids.js";
import { checkName } from "../../core/names.js";
import { type Access, RoleSchema } from "../../gen/tapfleet/v1/access_service_pb.js";
import { withdrawWorkOf } from "../dispatch/withdraw.js";
import { revokeTokens } from "../enrollment/tokens.js";
import { record } from "../events/record.js";
import { type Page, type PageRequest, readPage } from "../storage/paging.js";
import type { Query, Reader } from "../storage/reader.js";
import { flag, type PrincipalRow, type RoleName } from "../storage/rows.js";
import type { Transaction } from "../storage/transaction.js";
import { revokeCredentials } from "./credentials.js";
import { findByReference } from "./references.js";
import { isAdministrator } from "./roles.js";
import { inTenant, type Principal, requirePermission, tenantScope } from "./scope.js";
import { findSite } from "./sites.js";
import { findTenant } from "./tenants.js";

// What users and API keys have in common.

type Kind = PrincipalRow["kind"];
export type Grants = Pick<PrincipalRow, "role" | "site_ids" | "manage_lifecycle">;

export async function checkAccess(
  db: Reader,
  caller: Principal,
  tenantId: string,
  access: Access | undefined,
): Promise<Grants> {
  const role = enumName(RoleSchema, access?.role ?? 0) as RoleName | "";
  if (!access || !role) throw invalid("access.role", "give a role");
  if (role === "platform_admin") requirePermission(caller, "platform");
  if (access.manageLifecycle && role !== "site_operator" && !isAdministrator(role)) {
    throw invalid("access.manage_lifecycle", "can be granted only to a site operator");
  }
  const grants = { role, manage_lifecycle: flag(access.manageLifecycle) };
  if (access.sites.length === 0) {
    if (access.allSites || role === "viewer" || isAdministrator(role)) {
      return { ...grants, site_ids: null };
    }
    throw invalid("access.sites", "name the sites with --site, or grant all with --all-sites");
  }
  if (access.allSites || isAdministrator(role)) {
    throw invalid("access.sites", "cannot be given for an administrator, or with all_sites");
  }
  const ids = new Set<string>();
  for (const site of new Set(access.sites)) {
    ids.add((await findSite(db, tenantScope(tenantId), site)).id);
  }
  return { ...grants, site_ids: JSON.stringify([...ids]) };
}

export function describeGrants(grants: Grants): string {
  const sites = (JSON.parse(grants.site_ids ?? "null") as string[] | null)?.join(", ");
  return `${grants.role}${grants.manage_lifecycle ? " with lifecycle" : ""} in ${sites ?? "all sites"}`;
}

export async function insertPrincipal(
  tx: Transaction,
  fields: Pick<PrincipalRow, "tenant_id" | "kind" | "name"> & Grants & Partial<PrincipalRow>,
): Promise<PrincipalRow> {
  const row: PrincipalRow = {
    id: newId(fields.kind === "user" ? "usr" : "key"),
    selector: null,
    max_devices: 0,
    password_hash: null,
    created_at: tx.nowMs,
    expires_at: null,
    disabled_at: null,
    ...fields,
    name: checkName("name", fields.name),
  };
  const { tenant_id, kind, name } = row;
  // Keys may share a name, so that a new one can overlap the one that it replaces.
  if (kind === "user") {
    await tx.lockName(`user:${tenant_id}:${name}`);
    if (await tx.from("principals").where({ tenant_id, kind, name }).first()) {
      throw new TapfleetError("already_exists", `a user is already called "${name}"`);
    }
  }
  await tx.insert("principals", [row]);
  record(tx, `${kind}.created`, row, { to: describeGrants(row), reason: name });
  return row;
}

export function findPrincipal(
  db: Reader,
  caller: Principal,
  kind: Kind,
  reference: string,
): Promise<PrincipalRow> {
  return findByReference(visible(db, caller, kind), reference, {
    kind,
    parent: ["tenant_id", "tenants"],
    prefer: [(row) => row.tenant_id === caller.tenantId, (row) => row.disabled_at === null],
  });
}

/** The strongest lock: it waits for the changes that the principal has under way. */
export async function lockPrincipal(
  tx: Transaction,
  caller: Principal,
  kind: Kind,
  reference: string,
): Promise<PrincipalRow> {
  const found = await findPrincipal(tx, caller, kind, reference);
  const row = (await tx.from("principals").where("id", found.id).forUpdate().first()) ?? found;
  if (row.role === "platform_admin") requirePermission(caller, "platform");
  return row;
}

export async function listPrincipals(
  db: Reader,
  caller: Principal,
  kind: Kind,
  request: PageRequest & { tenant: string },
): Promise<Page<PrincipalRow>> {
  const query = visible(db, caller, kind);
  if (request.tenant) query.where("tenant_id", (await findTenant(db, caller, request.tenant)).id);
  return readPage(query, request, "asc");
}

/** Ends a principal's access, with the work and the enrollment tokens that it has outstanding. */
export async function disablePrincipal(
  tx: Transaction,
  caller: Principal,
  row: PrincipalRow,
): Promise<void> {
  if (row.id === caller.id) {
    throw new TapfleetError(
      "failed_precondition",
      "that would lock you out; have another administrator do it",
    );
  }
  if (row.disabled_at !== null) return;
  row.disabled_at = tx.nowMs;
  await tx.from("principals").where("id", row.id).update({ disabled_at: tx.nowMs });
  await revokeCredentials(tx, { principal_id: row.id });
  const reason = `the access of ${row.name} was ended`;
  await revokeTokens(tx, { created_by: row.id }, reason);
  await withdrawWorkOf(tx, row.id, reason);
  record(tx, row.kind === "user" ? "user.disabled" : "key.revoked", row);
}

function visible(db: Reader, caller: Principal, kind: Kind): Query<PrincipalRow> {
  return inTenant(db.from("principals"), caller).where({ kind });
}
