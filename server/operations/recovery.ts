import { digestOf, newSecret } from "../../core/secrets.js";
import { insertCredential } from "../access/credentials.js";
import { insertPrincipal } from "../access/principals.js";
import { tenantFromSettings } from "../enrollment/from-settings.js";
import { dayMs } from "../storage/times.js";
import type { Transaction } from "../storage/transaction.js";
import { recordForAll } from "./audit.js";

// Ways back for whoever holds the database. Each is written to the audit log.

/** Gives a platform administrator's key that lasts a day: enough to make a lasting way in. */
export async function recoverAdministrator(tx: Transaction): Promise<string> {
  const expires_at = tx.nowMs + dayMs;
  const admin = await insertPrincipal(tx, {
    tenant_id: await tenantFromSettings(tx, "tenant"),
    kind: "key",
    name: "recovery",
    role: "platform_admin",
    site_ids: null,
    manage_lifecycle: 0,
    expires_at,
  });
  const token = newSecret("key");
  await insertCredential(tx, { digest: digestOf(token), principal_id: admin.id, expires_at });
  await recordForAll(tx, "server.recovered", `made the administrator's key ${admin.id}`);
  return token;
}

export async function forgetArtifactStore(tx: Transaction): Promise<void> {
  await tx.from("installation").update({ mark_confirmed: 0 });
  await recordForAll(tx, "server.recovered", "gave up the artifact store");
}

export async function forgetAuthority(tx: Transaction): Promise<void> {
  await tx.from("installation").update({ authority_pin: "" });
  await recordForAll(tx, "server.recovered", "gave up the certificate authority");
}
