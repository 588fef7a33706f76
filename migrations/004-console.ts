import type { Knex } from "knex";
import { dropTables, id, numbers, required } from "./columns.js";

/** What lets a browser in: one-time links, and the cookies that they or a password are traded for. */
export async function up(knex: Knex): Promise<void> {
  await knex.schema.createTable("browser_secrets", (table) => {
    id(table);
    required(table, "credential_id", "kind");
    numbers(table, "expires_at");
    table.index(["expires_at"]);
  });
}

export async function down(knex: Knex): Promise<void> {
  await dropTables(knex, "browser_secrets");
}
