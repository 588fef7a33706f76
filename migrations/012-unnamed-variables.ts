import type { Knex } from "knex";

/** Marks the runs that may hold every `MAESTRO_*` variable of a shell, named by a flow or not. */
export async function up(knex: Knex): Promise<void> {
  await knex.raw("alter table runs add column has_whole_shell bigint not null default 1");
}

export async function down(knex: Knex): Promise<void> {
  await knex.raw("alter table runs drop column has_whole_shell");
}
