import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "vitest";
import { mutations } from "./mutations.js";
import { builtProduct } from "./report.js";

test.for(mutations)("the build holds the code to break for $name", async ({ file, from }) => {
  expect(await readFile(join(builtProduct, file), "utf8")).toContain(from);
});
