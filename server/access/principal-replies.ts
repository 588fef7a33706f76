import { create } from "@bufbuild/protobuf";
import { enumValue } from "../../core/enum-names.js";
import {
  type Access,
  AccessSchema,
  type ApiKey,
  ApiKeySchema,
  RoleSchema,
  type User,
  UserSchema,
} from "../../gen/tapfleet/v1/access_service_pb.js";
import type { Reader } from "../storage/reader.js";
import type { PrincipalRow } from "../storage/rows.js";
import { timestampOf } from "../storage/times.js";
import { ownerNames } from "./owner-names.js";
import { type Principal, toPrincipal } from "./scope.js";

export function toAccess(principal: Principal): Access {
  return create(AccessSchema, {
    role: enumValue(RoleSchema, principal.role),
    sites: principal.siteIds ?? [],
    allSites: principal.siteIds === null,
    manageLifecycle: principal.permissions.includes("lifecycle"),
  });
}

export async function toUsers(db: Reader, rows: PrincipalRow[]): Promise<User[]> {
  const refOf = await ownerNames(db, rows);
  return rows.map((row) =>
    create(UserSchema, {
      ...describe(row),
      tenant: refOf(row.tenant_id),
      disabledAt: timestampOf(row.disabled_at),
    }),
  );
}

export async function toApiKeys(db: Reader, rows: PrincipalRow[]): Promise<ApiKey[]> {
  const refOf = await ownerNames(db, rows);
  return rows.map((row) =>
    create(ApiKeySchema, {
      ...describe(row),
      tenant: refOf(row.tenant_id),
      selector: toPrincipal(row).selector ?? undefined,
      maxDevices: row.max_devices,
      expiresAt: timestampOf(row.expires_at),
      revokedAt: timestampOf(row.disabled_at),
    }),
  );
}

function describe(row: PrincipalRow): Pick<User, "id" | "name" | "access" | "createdAt"> {
  const access = toAccess(toPrincipal({ ...row, disabled_at: null }));
  return { id: row.id, name: row.name, access, createdAt: timestampOf(row.created_at) };
}
