import { createRequire } from "node:module";

export const { version } = createRequire(import.meta.url)("tapfleet/package.json") as {
  version: string;
};
