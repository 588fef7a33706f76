import { digestOf, newSecret } from "../../core/secrets.js";
import { insertPlatformKey } from "../access/api-keys.js";
import { tenantFromSettings } from "../enrollment/from-settings.js";
import { dayMs } from "../storage/times.js";
import type { Transaction } from "../storage/transaction.js";
import { recordForAll } from "./audit.js";

// Ways back for whoever holds the database. Each is written to the audit log.

/** Gives a platform administrator's key that lasts a day: enough to make a lasting way in. */
export async function recoverAdministrator(tx: Transaction): Promise<string> {
  const tenant_id = await tenantFromSettings(tx, "tenant");
  const key = { tenant_id, name: "recovery", expires_at: tx.nowMs + dayMs };
  const token = newSecret("key");
  const id = await insertPlatformKey(tx, key, { digest: digestOf(token), from_settings: 0 });
  await recordForAll(tx, "server.recovered", `made the administrator's key ${id}`);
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
