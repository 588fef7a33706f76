import type { Knex } from "knex";
import { TapfleetError } from "../../core/error.js";
import { migrations } from "../../migrations/index.js";

const migrationSource: Knex.MigrationSource<string> = {
  getMigrations: async () => Object.keys(migrations),
  getMigrationName: (name) => name,
  getMigration: async (name) => migrations[name] as Knex.Migration,
};

/** Runs every migration that has not run, or undoes the last one, in one transaction. */
export async function migrate(knex: Knex, direction: "up" | "down"): Promise<void> {
  await knex.transaction(async (transaction) => {
    // Knex's own lock is a table, which servers that start together would race to create.
    if (knex.client.dialect === "postgresql") {
      await transaction.raw("select pg_advisory_xact_lock(hashtext('tapfleet:migrate'))");
    }
    await refuseNewerSchema(transaction);
    const config = { migrationSource, disableTransactions: true };
    await (direction === "up"
      ? transaction.migrate.latest(config)
      : transaction.migrate.down(config));
  });
}

/** In the order in which they ran. */
export async function appliedMigrations(knex: Knex): Promise<string[]> {
  if (!(await knex.schema.hasTable("knex_migrations"))) return [];
  return knex("knex_migrations").orderBy("id").pluck("name");
}

export async function requireCurrentSchema(knex: Knex): Promise<void> {
  await refuseNewerSchema(knex);
  if ((await appliedMigrations(knex)).length === Object.keys(migrations).length) return;
  throw new TapfleetError(
    "failed_precondition",
    "the database is empty or out of date; check that it is the right one, then run `tapfleet migrate up`",
  );
}

async function refuseNewerSchema(knex: Knex): Promise<void> {
  const unknown = (await appliedMigrations(knex)).find((name) => !Object.hasOwn(migrations, name));
  if (unknown) {
    throw new TapfleetError(
      "failed_precondition",
      `the database has migration ${unknown}, which this version of Tapfleet does not know; run a newer version, or use another database`,
    );
  }
}
