import { randomUUID } from "node:crypto";
import type { Knex } from "knex";
import { dropTables, id, numbers, required } from "./columns.js";

const indexes = {
  tasks_queued: "tasks (tenant_id) where state = 'queued'",
  runs_age: "runs (created_at)",
  sessions_ended: "sessions (ended_at) where ended_at is not null",
};

/** What all servers on this database have to agree on, and the indexes of limits and retention. */
export async function up(knex: Knex): Promise<void> {
  await knex.schema.createTable("installation", (table) => {
    id(table);
    required(table, "authority_pin", "home");
    numbers(table, "mark_issued", "mark_confirmed");
  });
  await knex("installation").insert({
    id: randomUUID(),
    authority_pin: "",
    home: "",
    mark_issued: 0,
    mark_confirmed: 0,
  });
  for (const [name, definition] of Object.entries(indexes))
    await knex.raw(`create index ${name} on ${definition}`);
}

export async function down(knex: Knex): Promise<void> {
  for (const name of Object.keys(indexes)) await knex.raw(`drop index ${name}`);
  await dropTables(knex, "installation");
}
