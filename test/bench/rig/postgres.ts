import { randomUUID } from "node:crypto";
import pg from "pg";
import { startCluster } from "../../support/postgres-cluster.js";
import { defer } from "./cleanup.js";

let clusterUrl = "";

/** One cluster with PostgreSQL's default settings, durable commits included, for Tapfleet and its peers. */
export async function startPostgres() {
  const cluster = await startCluster();
  if (!cluster) throw new Error("the benchmarks need PostgreSQL to be installed");
  defer(() => cluster.stop());
  clusterUrl = cluster.url;
}

export async function freshDatabase() {
  const name = `bench_${randomUUID().slice(0, 8)}`;
  await query(clusterUrl, `create database ${name}`);
  defer(() => query(clusterUrl, `drop database ${name} with (force)`));
  return clusterUrl.replace(/\/postgres$/, `/${name}`);
}

export async function query(url: string, sql: string) {
  const client = new pg.Client(url);
  await client.connect();
  return (await client.query(sql).finally(() => client.end())).rows;
}
