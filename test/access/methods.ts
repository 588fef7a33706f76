import { readdirSync } from "node:fs";
import type { DescService } from "@bufbuild/protobuf";

const generated = new URL("../../gen/tapfleet/v1/", import.meta.url);
const modules = await Promise.all(
  readdirSync(generated).map((name) => import(new URL(name, generated).pathname)),
);

/** Every RPC of the contracts. */
export const methods = modules
  .flatMap((module) => Object.values(module) as DescService[])
  .filter((exported) => exported.kind === "service")
  .flatMap((service) => service.methods);
