import { once } from "node:events";
import { createServer } from "node:http";
import { type AddressInfo, connect, type Socket } from "node:net";
import { afterEach, beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { proxyFor } from "../../client/transport/proxy.js";
import { Connectivity } from "../../gen/tapfleet/v1/fleet_pb.js";
import { startHost } from "../support/agent.js";
import { briskTiming, startControlPlane } from "../support/control-plane.js";
import { ended, submit } from "../support/flows.js";

beforeEach(() => {
  for (const name of Object.keys(process.env))
    if (/_proxy$/i.test(name)) vi.stubEnv(name, undefined);
});
afterEach(() => void vi.unstubAllEnvs());

/** Takes every CONNECT to this loopback port, whatever name was asked for. */
async function startProxy(port: number) {
  const asked: (string | undefined)[][] = [];
  const tunnels: Socket[] = [];
  const server = createServer().on("connect", ({ url, headers }, near: Socket) => {
    asked.push([url, headers["proxy-authorization"]]);
    const far = connect(port, "127.0.0.1");
    for (const end of [near, far]) tunnels.push(end.on("error", () => {}));
    near.write("HTTP/1.1 200 OK\r\n\r\n");
    near.pipe(far).pipe(near);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.close();
    for (const socket of tunnels) socket.destroy();
  });
  return {
    address: `127.0.0.1:${(server.address() as AddressInfo).port}`,
    asked,
    /** As after a change of network: the open connections carry nothing more, and are not closed. */
    strand: () => tunnels.forEach((socket) => socket.unpipe()),
  };
}

test("an agent works through HTTPS_PROXY, and recovers unaided from a change of network", async () => {
  const plane = await startControlPlane("sqlite", {
    ...briskTiming,
    CLOUD_OWN_TLS: "true",
    CLOUD_KEEPALIVE: "500ms",
  });
  const proxy = await startProxy(plane.port);
  vi.stubEnv("HTTPS_PROXY", `http://ada:p%40ss@${proxy.address}`);

  const { agent } = await startHost(plane, {
    env: { HOST_AGENT_CONTROL_PLANE_URL: "https://fleet.invalid:8443" },
  });
  expect((await ended(plane.admin, await submit(plane.admin))).state).toBe("succeeded");
  proxy.strand();

  expect((await ended(plane.admin, await submit(plane.admin))).state).toBe("succeeded");
  expect((await plane.admin.fleet.listHosts({})).hosts[0].connectivity).toBe(Connectivity.ONLINE);
  expect([...new Set(proxy.asked.map(String))]).toEqual([
    `fleet.invalid:8443,Basic ${btoa("ada:p@ss")}`,
  ]);
  expect(agent.logLines.join()).not.toMatch(/p(@|%40)ss/);
});

test.each([
  [{ https_proxy: "http://proxy.invalid:3128" }, "proxy.invalid:3128"],
  [{ HTTPS_PROXY: "proxy.invalid:3128" }, "proxy.invalid:3128"],
  [{ ALL_PROXY: "http://proxy.invalid" }, "proxy.invalid:80"],
  [{ HTTPS_PROXY: "http://proxy.invalid:1", NO_PROXY: "other.invalid," }, "proxy.invalid:1"],
  [{ HTTPS_PROXY: "http://proxy.invalid:1", NO_PROXY: "a, .lab.invalid" }, undefined],
  [{ HTTP_PROXY: "http://proxy.invalid:1" }, undefined],
])("the proxy under %j", (env, address) => {
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  expect(proxyFor(new URL("https://fleet.lab.invalid"))?.address).toBe(address);
  expect(proxyFor(new URL("https://127.0.0.1"))).toBeUndefined();
});

test.each(["socks5", "https"])("a %s proxy is refused, without its password", (scheme) => {
  vi.stubEnv("HTTPS_PROXY", `${scheme}://ada:hunter2@proxy.invalid`);
  expect(() => proxyFor(new URL("https://fleet.invalid"))).toThrow(
    /^HTTPS_PROXY(?!.*hunter2).*NO_PROXY$/,
  );
});
