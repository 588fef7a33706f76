// Run by check-package in a project that has Tapfleet installed: the typed client, and the console.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { createTapfleetClient, type Device } from "tapfleet";

const token = "a-key-for-the-package-check";
const server = spawn(
  "node_modules/.bin/tapfleet",
  ["server", "--listen", "127.0.0.1:0", "--data-dir", "data"],
  {
    env: { ...process.env, CLOUD_ADMIN_TOKEN: token },
  },
);
try {
  let url = "";
  for await (const line of createInterface(server.stderr)) {
    if (line.includes('"listening"')) url = (JSON.parse(line) as { url: string }).url;
    if (url) break;
  }
  const client = createTapfleetClient({ url, token });
  const devices: Device[] = (await client.fleet.listDevices({})).devices;
  assert.deepEqual(devices, []);
  client.close();

  const [, script] = /<script[^>]* src="([^"]+)"/.exec(await (await fetch(url)).text()) ?? [];
  assert.ok(script, "the console's page names no script");
  assert.match((await fetch(new URL(script, url))).headers.get("content-type") ?? "", /javascript/);
  console.log("The typed client and the console work.");
} finally {
  server.kill();
}
