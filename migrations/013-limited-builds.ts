import type { Knex } from "knex";

/** Which limited keys may use a build. Those that are stored already stay open to their tenant. */
export async function up(knex: Knex): Promise<void> {
  await knex.raw("alter table apps add column selector_digests text");
}

export async function down(knex: Knex): Promise<void> {
  await knex.raw("alter table apps drop column selector_digests");
}
