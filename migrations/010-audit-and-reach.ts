import type { Knex } from "knex";
import { optional } from "./columns.js";

const columns = [
  ["events", "caller_id"],
  ["epochs", "name"],
  ["artifacts", "device_id"],
  ["artifacts", "caller_id"],
] as const;

const indexes = {
  artifacts_caller: "artifacts (caller_id, id)",
  artifacts_device: "artifacts (device_id, id)",
  epochs_name: "epochs (name) where name is not null",
  principals_name: "principals (name)",
  sessions_caller: "sessions (caller_id, id)",
  tasks_caller: "tasks (caller_id, id)",
};

const newFilters = ["site_id", "actor_id", "caller_id"];
const narrowerFilters = ["type", "host_id", "device_id", "subject_id", "correlation_id"];

/** What finds events by name, and what lets a limited key read its own work from an index. */
export async function up(knex: Knex): Promise<void> {
  for (const [name, column] of columns)
    await knex.schema.alterTable(name, (table) => optional(table, column));
  await knex("artifacts").update({
    device_id: knex("attempts").whereRaw("id = artifacts.attempt_id").select("device_id"),
    caller_id: knex("tasks").whereRaw("id = artifacts.task_id").select("caller_id"),
  });
  for (const [name, definition] of Object.entries(indexes))
    await knex.raw(`create index ${name} on ${definition}`);

  // Only a key with a selector reads by this column, so the rest of the log is not rewritten.
  const limitedKeys = knex("principals").whereNotNull("selector").select("id");
  for (const work of ["tasks", "sessions"]) {
    await knex("events")
      .whereIn("subject_id", knex(work).whereIn("caller_id", limitedKeys).select("id"))
      .update({ caller_id: knex(work).whereRaw("id = events.subject_id").select("caller_id") });
  }

  for (const column of newFilters) await indexEvents(knex, column);
  // Of the indexes that fit a query, SQLite takes the last that was made.
  if (knex.client.dialect !== "sqlite3") return;
  for (const column of narrowerFilters) {
    await knex.raw(`drop index events_${column}`);
    await indexEvents(knex, column);
  }
  await knex.raw("drop index sessions_open");
  await knex.raw("create index sessions_open on sessions (caller_id) where ended_at is null");
}

export async function down(knex: Knex): Promise<void> {
  for (const name of [...Object.keys(indexes), ...newFilters.map((column) => `events_${column}`)])
    await knex.raw(`drop index ${name}`);
  // Knex would rebuild the whole table on SQLite.
  for (const names of columns) await knex.raw("alter table ?? drop column ??", [...names]);
}

async function indexEvents(knex: Knex, column: string): Promise<void> {
  await knex.raw(
    `create index events_${column} on events (${column}, position)
     where position is not null and ${column} is not null`,
  );
}
