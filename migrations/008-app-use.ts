import type { Knex } from "knex";

/** When each build was last used. Those that are stored already count as used now. */
export async function up(knex: Knex): Promise<void> {
  await knex.schema.alterTable("apps", (table) =>
    table.bigInteger("used_at").notNullable().defaultTo(0),
  );
  await knex("apps").update({ used_at: Date.now() });
}

export async function down(knex: Knex): Promise<void> {
  await knex.raw("alter table apps drop column used_at");
}
