import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { AwsClient } from "aws4fetch";
import { vi } from "vitest";
import { freePort } from "../support/free-port.js";

const keys = { accessKeyId: "tester", secretAccessKey: "a-secret-for-this-test-only" };

/** Starts SeaweedFS on loopback with one bucket, which only `keys` open. */
export async function startSeaweed(program: string) {
  const folder = await mkdtemp(join(tmpdir(), "tapfleet-s3-"));
  const credentials = [{ accessKey: keys.accessKeyId, secretKey: keys.secretAccessKey }];
  const identities = [{ name: "tester", credentials, actions: ["Admin"] }];
  await writeFile(join(folder, "s3.json"), JSON.stringify({ identities }));
  const names = ["master", "volume", "filer", "s3"].flatMap((part) => [
    `${part}.port`,
    `${part}.port.grpc`,
  ]);
  const ports = Object.fromEntries(
    await Promise.all(names.map(async (name) => [name, await freePort()] as const)),
  );
  const options = {
    ...ports,
    dir: folder,
    ip: "127.0.0.1",
    "ip.bind": "127.0.0.1",
    "master.telemetry": false,
    "master.peers": "none",
    "master.volumeSizeLimitMB": 1024,
    "volume.max": 30,
    "filer.localSocket": join(folder, "filer.sock"),
    s3: true,
    "s3.config": join(folder, "s3.json"),
    "s3.localSocket": join(folder, "s3.sock"),
    "s3.port.iceberg": 0,
  };
  const flags = Object.entries(options).map(([name, value]) => `-${name}=${value}`);
  const child = spawn(program, ["server", ...flags], {
    cwd: folder,
    env: { PATH: process.env["PATH"], HOME: folder, TMPDIR: folder },
    stdio: "ignore",
  });
  const exited = once(child, "exit");
  const stop = async () => {
    child.kill("SIGKILL");
    await exited;
    await rm(folder, { recursive: true, force: true });
  };

  const bucketUrl = `http://127.0.0.1:${ports["s3.port"]}/fleet`;
  const client = new AwsClient({ ...keys, service: "s3", region: "us-east-1", retries: 0 });
  const isWritable = async () => {
    await client.fetch(bucketUrl, { method: "PUT" });
    const reply = await client.fetch(`${bucketUrl}/probe`, { method: "PUT", body: "x" });
    if (!reply.ok) throw new Error(`SeaweedFS says ${await reply.text()}`);
  };
  await vi.waitFor(isWritable, { timeout: 50_000, interval: 100 }).catch(async (error) => {
    await stop();
    throw error;
  });

  return {
    stop,
    bucketUrl,
    get: async (query: string) => (await client.fetch(`${bucketUrl}?${query}`)).text(),
    envFor: (prefix: string) => ({
      CLOUD_S3_URL: `${bucketUrl}/${prefix}`,
      CLOUD_S3_ACCESS_KEY_ID: keys.accessKeyId,
      CLOUD_S3_SECRET_ACCESS_KEY: keys.secretAccessKey,
    }),
  };
}
