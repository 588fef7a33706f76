import type { Knex } from "knex";
import { dropTables, id, numbers, required } from "./columns.js";

const numberColumns = [
  ["hosts", "receipt_at"],
  ["hosts", "first_receipt_at"],
  ["hosts", "awaited"],
  ["installation", "restored_at"],
] as const;

/** What it takes to tell, from hosts' receipts, that the database was put back to an older copy. */
export async function up(knex: Knex): Promise<void> {
  for (const [name, column] of numberColumns)
    await knex.schema.alterTable(name, (table) =>
      table.bigInteger(column).notNullable().defaultTo(0),
    );
  await knex.schema
    .alterTable("installation", (table) => table.text("receipt_key").notNullable().defaultTo(""))
    .createTable("queue_pauses", (table) => {
      id(table);
      required(table, "last_task_id");
      numbers(table, "ends_at");
    })
    .raw("create index hosts_awaited on hosts (tenant_id) where awaited = 1");
  // The id is random, and no host sees it. A copy from before this migration comes to the same key.
  await knex.raw("update installation set receipt_key = id");
  // After a downgrade and back, hosts still hold receipts, and those are no sign of a rollback.
  await knex.raw(
    "update hosts set receipt_at = coalesce((select reported_at from host_reports where id = hosts.id), 0)",
  );
}

export async function down(knex: Knex): Promise<void> {
  await knex.raw("drop index hosts_awaited");
  for (const names of [...numberColumns, ["installation", "receipt_key"]])
    await knex.raw("alter table ?? drop column ??", [...names]);
  await dropTables(knex, "queue_pauses");
}
