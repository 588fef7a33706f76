import { spawnSync } from "node:child_process";
import type { TestProject } from "vitest/node";
import { startCluster } from "./postgres-cluster.js";

declare module "vitest" {
  interface ProvidedContext {
    postgresUrl: string;
    hasKeychain: boolean;
  }
}

export default async function setup(project: TestProject) {
  const given = process.env["TEST_POSTGRES_URL"];
  const cluster = given ? undefined : await startCluster(["fsync=off"]);
  const postgresUrl = given ?? cluster?.url ?? "";
  const hasKeychain = ["dbus-daemon", "gnome-keyring-daemon"].every(
    (name) => !spawnSync(name, ["--version"]).error,
  );
  project.provide("postgresUrl", postgresUrl);
  project.provide("hasKeychain", hasKeychain);

  const skipped = [
    ...(postgresUrl ? [] : ["the PostgreSQL tests: install PostgreSQL, or set TEST_POSTGRES_URL"]),
    ...(hasKeychain ? [] : ["the keychain tests: they need dbus-daemon and gnome-keyring-daemon"]),
  ];
  if (skipped.length > 0 && process.env["CI"]) {
    cluster?.stop();
    throw new Error(`CI may skip nothing, but would skip ${skipped.join("; and ")}`);
  }
  return () => {
    cluster?.stop();
    for (const what of skipped) console.warn(`Skipped ${what}`);
  };
}
