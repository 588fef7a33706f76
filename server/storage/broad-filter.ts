import { placeholders, type Query } from "./reader.js";

/**
 * Filters on values that many rows share. SQLite has no statistics to tell it so, and where the query
 * has a better index, the column is therefore written as an expression, which no index fits.
 */
export function whereBroad<Row extends object>(
  query: Query<Row>,
  column: keyof Row & string,
  values: string[],
  { hasBetterIndex }: { hasBetterIndex: boolean },
): void {
  if (hasBetterIndex && query.client.dialect === "sqlite3")
    query.whereRaw(`?? || '' in (${placeholders(values.length)})`, [column, ...values]);
  else query.whereIn(column as string, values);
}
