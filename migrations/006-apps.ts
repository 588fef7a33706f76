import type { Knex } from "knex";
import { dropTables, id, numbers, optional, required } from "./columns.js";

const columns = [
  ["runs", "app_id"],
  ["sessions", "app_id"],
  ["tasks", "build"],
  ["queue", "build"],
  ["devices", "failed_installs"],
] as const;

/** Uploaded builds, which one a run or a session installs, and where an install has failed. */
export async function up(knex: Knex): Promise<void> {
  await knex.schema.createTable("apps", (table) => {
    id(table);
    required(table, "tenant_id", "caller_id", "caller_name", "sha256");
    required(table, "bundle_id", "version", "build_number", "minimum_ios");
    numbers(table, "size_bytes", "uploaded_at");
    table.unique(["tenant_id", "sha256"]);
    table.index(["tenant_id", "bundle_id"]);
  });
  for (const [name, column] of columns)
    await knex.schema.alterTable(name, (table) => optional(table, column));
}

export async function down(knex: Knex): Promise<void> {
  // Knex would rebuild the whole table on SQLite.
  for (const names of columns) await knex.raw("alter table ?? drop column ??", [...names]);
  await dropTables(knex, "apps");
}
