import { createHash } from "node:crypto";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import knex from "knex";
import { expect, onTestFinished, test } from "vitest";
import { migrations } from "../../migrations/index.js";
import { unpackFixture } from "./fixture-rig.js";

/** The SHA-256 of each released migration's file. To change a table, add a migration. */
const released = {
  "001-ownership": "a541a1e93889cfc1bc78a08d6d9087e840d8ff75fa8e44fa4373420afae73e95",
  "002-work": "528c1aee9ba5e4646f6c7367e442453f5c45d6e872eccbcf92f966b4163a215f",
  "003-sessions": "77d3c9b9c5bcb10dd3bffb694a51bfe82022b709fff5cc65b61121ba3cef3b35",
  "004-console": "9bf89d2885d57dd29b2841e45a8706d8df5fe31713d0841f33eaa8ce5d9844a6",
  "005-installation": "efcad1757142799480e8607f0e87c03d9a8b0bd0b8c91a74d920f0fa9ffff8b0",
  "006-apps": "3eda2025e83115c5c82abc3cdd106fe0f9b9d85d365a8f28f609b927066e0b01",
};
const names = Object.keys(released);

test("the released migrations are unchanged, and still come first", async () => {
  const digests: Record<string, string> = {};
  for (const name of names) {
    const text = await readFile(new URL(`../../migrations/${name}.ts`, import.meta.url), "utf8");
    digests[name] = createHash("sha256").update(text.replaceAll("\r\n", "\n")).digest("hex");
  }

  expect(digests).toEqual(released);
  expect(Object.keys(migrations).slice(0, names.length)).toEqual(names);
});

// The digests leave out the helpers that migrations share.
test("the released migrations build the schema that the release built", async () => {
  const { folder } = await unpackFixture("sqlite");
  const [written, fresh] = [open(join(folder, "server/tapfleet.db")), open(":memory:")];

  for (const name of names) await migrations[name]?.up(fresh);

  expect(await schemaOf(fresh)).toEqual(await schemaOf(written));
});

function open(filename: string) {
  const sql = knex({ client: "sqlite3", connection: { filename }, useNullAsDefault: true });
  onTestFinished(() => sql.destroy());
  return sql;
}

function schemaOf(sql: knex.Knex) {
  return sql("sqlite_master").whereNot("tbl_name", "like", "knex%").orderBy("name").pluck("sql");
}
