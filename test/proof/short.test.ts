import { expect, test } from "vitest";
import { onEachDatabase } from "../support/databases.js";
import { builtProduct, reportedRun, shortRun } from "./report.js";

onEachDatabase((database) => {
  test("the guarantees hold through one fault of each kind", { timeout: 300_000 }, async () => {
    expect(await reportedRun({ ...shortRun, build: builtProduct, database, seed: 1 })).toEqual([]);
  });
});
