import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import type { TestProject } from "vitest/node";
import { findChromium } from "../console/chromium.js";
import { appiumMain, clientsPath } from "../clients/programs.js";
import { startCluster } from "./postgres-cluster.js";

declare module "vitest" {
  interface ProvidedContext {
    postgresUrl: string;
    hasKeychain: boolean;
    nginx: string;
    chromiumPath: string;
    seaweedProgram: string;
    hasAppium: boolean;
    hasGrpcurl: boolean;
  }
}

export default async function setup(project: TestProject) {
  const given = process.env["TEST_POSTGRES_URL"];
  const cluster = given ? undefined : await startCluster(["fsync=off"]);
  const postgresUrl = given ?? cluster?.url ?? "";
  const hasKeychain = ["dbus-daemon", "gnome-keyring-daemon"].every(
    (name) => !spawnSync(name, ["--version"]).error,
  );
  const seaweedProgram =
    [join(import.meta.dirname, "../../.tools/seaweedfs/bin/weed"), "weed"].find(
      (program) => !spawnSync(program, ["version"]).error,
    ) ?? "";
  project.provide("seaweedProgram", seaweedProgram);
  project.provide("postgresUrl", postgresUrl);
  project.provide("hasKeychain", hasKeychain);
  const hasAppium = existsSync(appiumMain);
  const hasGrpcurl = !spawnSync("grpcurl", ["-version"], { env: { PATH: clientsPath } }).error;
  project.provide("hasAppium", hasAppium);
  project.provide("hasGrpcurl", hasGrpcurl);
  const chromiumPath = findChromium();
  project.provide("chromiumPath", chromiumPath);
  const nginx = ["nginx", "/usr/sbin/nginx"].find((path) => !spawnSync(path, ["-v"]).error) ?? "";
  project.provide("nginx", nginx);

  const skipped = [
    ...(nginx ? [] : ["the nginx test: install nginx"]),
    ...(chromiumPath ? [] : ["the console's tests: install Chromium, or set TEST_CHROMIUM"]),
    ...(seaweedProgram ? [] : ["the S3 tests: put SeaweedFS's `weed` on the PATH"]),
    ...(postgresUrl ? [] : ["the PostgreSQL tests: install PostgreSQL, or set TEST_POSTGRES_URL"]),
    ...(hasKeychain ? [] : ["the keychain tests: they need dbus-daemon and gnome-keyring-daemon"]),
    ...(hasAppium ? [] : ["the Appium test: run `npm ci --ignore-scripts --prefix test/clients`"]),
    ...(hasGrpcurl ? [] : ["the grpcurl test: install grpcurl"]),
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
