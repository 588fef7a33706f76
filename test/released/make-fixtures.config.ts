import { defineConfig } from "vitest/config";
import suite from "../../vitest.config.js";

export default defineConfig({
  test: { ...suite.test, include: ["test/released/make-fixtures.ts"], testTimeout: 300_000 },
});
