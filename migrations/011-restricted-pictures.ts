import type { Knex } from "knex";

const columns = [
  ["attempts", "restricted", "bigint not null default 0"],
  ["attempts", "secret_runs_before", "text"],
  ["devices", "secret_runs", "text"],
  ["devices", "secret_runs_changed_at", "bigint"],
] as const;

interface SecretRun {
  runId: string;
  tenantId: string;
  callerId: string;
}

/** One lease, with what is known of its attempt or its session. */
interface Use {
  holder_id: string;
  tenant_id: string;
  caller_id: string;
  run_id: string | null;
  state: string | null;
  secret_names: string | null;
  reported_session_id: string | null;
}

/** Which attempts' pictures may show a secret, and which phones may still show one. */
export async function up(knex: Knex): Promise<void> {
  for (const [table, column, type] of columns)
    await knex.raw(`alter table ${table} add column ${column} ${type}`);
  const withSecrets = knex("runs").whereNot("secret_names", "[]").select("id");
  const deviceIds: string[] = await knex("attempts")
    .whereIn("run_id", withSecrets)
    .distinct()
    .pluck("device_id");
  for (const deviceId of deviceIds) await restrictHistoryOf(knex, deviceId);
}

/**
 * No agent has said yet whether a secret was on screen, so any may have been. It stayed there until
 * the phone was reset, which was for another caller or for a session.
 */
async function restrictHistoryOf(knex: Knex, deviceId: string): Promise<void> {
  const restrictedIds: string[] = [];
  let shown: SecretRun[] = [];
  const stored = (): string | null => (shown.length > 0 ? JSON.stringify(shown) : null);

  for (const use of await usesOf(knex, deviceId)) {
    const { holder_id: id, run_id: runId, tenant_id: tenantId, caller_id: callerId } = use;
    if (use.reported_session_id) shown = [];
    if (!runId) continue;
    const isRestricted =
      use.secret_names !== "[]" || shown.some((run) => run.callerId === callerId);
    if (isRestricted) restrictedIds.push(id);
    if (use.state === "running") {
      await knex("attempts").where({ id }).update({ secret_runs_before: stored() });
      continue;
    }
    if (use.state === "succeeded" || use.state === "failed") shown = [];
    if (isRestricted && !shown.some((run) => run.runId === runId))
      shown.push({ runId, tenantId, callerId });
  }
  while (restrictedIds.length > 0)
    await knex("attempts").whereIn("id", restrictedIds.splice(-1000)).update({ restricted: 1 });
  await knex("devices").where("id", deviceId).update({ secret_runs: stored() });
}

function usesOf(knex: Knex, deviceId: string): Promise<Use[]> {
  return knex("leases")
    .leftJoin("attempts", "attempts.id", "leases.holder_id")
    .leftJoin("runs", "runs.id", "attempts.run_id")
    .joinRaw("left join sessions on sessions.id = leases.holder_id and sessions.log is not null")
    .where("leases.device_id", deviceId)
    .orderBy("leases.fence")
    .select("leases.holder_id", "leases.tenant_id", "leases.caller_id")
    .select("attempts.run_id", "attempts.state", "runs.secret_names")
    .select("sessions.id as reported_session_id");
}

export async function down(knex: Knex): Promise<void> {
  for (const [table, column] of columns)
    await knex.raw("alter table ?? drop column ??", [table, column]);
}
