import type pg from "pg";

// Statements are prepared on each connection. Planning the joins of one dispatch would otherwise take
// longer than everything else in it.

/** Statements with longer lists come in too many lengths, and share their planning between many rows. */
const maxBindings = { lookUp: 16, insert: 128 };
const maxStatements = 400;
/** A plan that was made for an empty table is a poor one once a burst has filled it. */
const planLifeMs = 2000;
export const stalePlanCode = "0A000";

const names = new Map<string, string>();
let namesMade = 0;
const plannedAt = new WeakMap<pg.Client, number>();

/** The name to prepare a statement under, if it is worth preparing. */
export function nameOf(sql: string, bindings: readonly unknown[] = []): string | undefined {
  const limit = /^(insert|with part)/.test(sql) ? maxBindings.insert : maxBindings.lookUp;
  if (bindings.length === 0 || bindings.length > limit) return undefined;
  if (!names.has(sql) && names.size < maxStatements) names.set(sql, `tapfleet_${namesMade++}`);
  return names.get(sql);
}

/** For when a newer server has added a column. Under new names, statements are prepared afresh. */
export function forgetNames(): void {
  names.clear();
}

export async function discardOldPlans(connection: pg.Client): Promise<void> {
  if (performance.now() - (plannedAt.get(connection) ?? -Infinity) < planLifeMs) return;
  plannedAt.set(connection, performance.now());
  await connection.query("discard plans");
}
