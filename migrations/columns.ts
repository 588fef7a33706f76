import type { Knex } from "knex";

// Both databases get the same few types: text (ids and JSON too), integers (times are epoch
// milliseconds, flags are 0 or 1) and bytes. Nothing cascades, so no migration can empty a table.

export function required(table: Knex.TableBuilder, ...names: string[]): void {
  for (const name of names) table.text(name).notNullable();
}

export function optional(table: Knex.TableBuilder, ...names: string[]): void {
  for (const name of names) table.text(name);
}

export function numbers(table: Knex.TableBuilder, ...names: string[]): void {
  for (const name of names) table.bigInteger(name).notNullable();
}

export function optionalNumbers(table: Knex.TableBuilder, ...names: string[]): void {
  for (const name of names) table.bigInteger(name);
}

export function id(table: Knex.TableBuilder): void {
  table.text("id").notNullable().primary();
}

export function reference(table: Knex.TableBuilder, name: string, to: string): Knex.ColumnBuilder {
  const column = table.text(name);
  table.foreign(name).references("id").inTable(to);
  return column;
}

export function owned(table: Knex.TableBuilder): void {
  reference(table, "tenant_id", "tenants").notNullable();
  reference(table, "site_id", "sites").notNullable();
}

export async function dropTables(knex: Knex, ...names: string[]): Promise<void> {
  for (const name of names) await knex.schema.dropTable(name);
}
