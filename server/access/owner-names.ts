import type { Reader } from "../storage/reader.js";

export type RefOf = (id: string) => { id: string; name: string };

/** Looks up the names of the tenants and sites of some rows, for a reply. */
export async function ownerNames(
  db: Reader,
  rows: { tenant_id: string; site_id?: string }[],
): Promise<RefOf> {
  const ids = [...new Set(rows.flatMap((row) => [row.tenant_id, row.site_id ?? row.tenant_id]))];
  const named = (await db
    .from("tenants")
    .select("id", "name")
    .whereIn("id", ids)
    .unionAll((sites) => sites.select("id", "name").from("sites").whereIn("id", ids))) as {
    id: string;
    name: string;
  }[];
  const names = new Map(named.map(({ id, name }) => [id, name]));
  return (id) => ({ id, name: names.get(id) ?? "" });
}
