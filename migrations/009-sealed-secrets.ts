import type { Knex } from "knex";
import { dropTables, id } from "./columns.js";
import type { MigrationContext } from "./context.js";

const hasSecrets = "case when secrets <> '{}' then 1 else 0 end";
const keyColumns = ["secrets_key_id", "secrets_key_place"];

/** A run's secrets are stored once and encrypted, in place of a clear copy in each of its tasks. */
export async function up(knex: Knex, context: MigrationContext): Promise<void> {
  const isPostgres = knex.client.dialect === "postgresql";
  // Servers of the earlier version may still be running, and must add no secrets meanwhile.
  if (isPostgres) await knex.raw("lock table tasks");
  await knex.schema.createTable("run_secrets", (table) => {
    id(table);
    table.binary("sealed").notNullable();
  });
  for (const column of keyColumns)
    await knex.raw("alter table installation add column ?? text not null default ''", [column]);
  await sealStoredSecrets(knex, context);

  // With the column gone, an earlier server fails rather than run a task without its secrets.
  if (isPostgres) {
    // Changing a type writes the table anew, and so leaves its dead rows behind too.
    await knex.raw(`alter table tasks alter column secrets type bigint using ${hasSecrets},
      alter column secrets set default 0, alter column secrets set not null`);
    await knex.raw("alter table tasks rename column secrets to has_secrets");
  } else {
    await knex.raw("alter table tasks add column has_secrets bigint not null default 0");
    await knex.raw(`update tasks set has_secrets = ${hasSecrets} where secrets is not null`);
    await knex.raw("alter table tasks drop column secrets");
  }
  await knex.raw(
    "create index tasks_need_secrets on tasks (run_id) where has_secrets = 1 and ended_at is null",
  );
  // The rest of the clearing up cannot be done in a transaction. The next server to start does it.
  if (await knex("runs").whereNot("secret_names", "[]").first("id"))
    await knex("counters").insert({ id: "scrub_wanted", value: 1 }).onConflict("id").ignore();
}

async function sealStoredSecrets(knex: Knex, context: MigrationContext): Promise<void> {
  // All the tasks of a run held the same secrets, until they ended.
  const firsts = await knex("tasks").whereNot("secrets", "{}").groupBy("run_id").min({ id: "id" });
  if (firsts.length === 0) return;
  const key = await context.makeSecretsKey();
  await knex("installation").update({ secrets_key_id: key.id, secrets_key_place: key.place });
  for (const first of firsts) {
    const task = await knex("tasks").where(first).first("run_id", "secrets");
    const sealed = key.seal(task.run_id, JSON.parse(task.secrets));
    await knex("run_secrets").insert({ id: task.run_id, sealed });
  }
}

export async function down(knex: Knex): Promise<void> {
  const runIds: string[] = await knex("run_secrets").orderBy("id").limit(10).pluck("id");
  if (runIds.length > 0) {
    throw new Error(
      `unfinished runs would lose their secrets (${runIds.join(", ")}); let them end or cancel them, then try again`,
    );
  }
  await knex.raw("drop index tasks_need_secrets");
  await knex.raw("alter table tasks drop column has_secrets");
  await knex.raw("alter table tasks add column secrets text");
  for (const column of keyColumns)
    await knex.raw("alter table installation drop column ??", [column]);
  await dropTables(knex, "run_secrets");
}
