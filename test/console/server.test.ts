import { expect, onTestFinished, test } from "vitest";
import { Availability, type Device } from "../../gen/tapfleet/v1/fleet_pb.js";
import { present } from "../access/rig.js";
import { type ControlPlane, startControlPlane } from "../support/control-plane.js";
import { onChosenDatabase } from "../support/databases.js";
import { submit } from "../support/flows.js";
import { ScriptedHost } from "../support/scripted-host.js";

/** A call as the console's page makes it. */
function call(plane: ControlPlane, method: string, body: object, headers = {}) {
  const page = {
    origin: plane.url,
    "sec-fetch-site": "same-origin",
    "content-type": "application/json",
  };
  const request = { method: "POST", headers: { ...page, ...headers }, body: JSON.stringify(body) };
  return fetch(`${plane.url}/tapfleet.v1.${method}`, request);
}

async function newCode(plane: ControlPlane) {
  return (await plane.admin.console.createSignInLink({})).url.split("#sign-in=")[1] ?? "";
}

async function signIn(plane: ControlPlane, linkCode: string, headers = {}) {
  const reply = await call(plane, "ConsoleService/SignInBrowser", { linkCode }, headers);
  const setCookie = reply.headers.get("set-cookie") ?? "";
  const { proof } = (await reply.json()) as { proof: string };
  return {
    status: reply.status,
    setCookie,
    halves: { cookie: setCookie.split(";")[0], "x-tapfleet-proof": proof },
  };
}

onChosenDatabase((dialect) => {
  test("a link works once and briefly, and its sign-in only from the console's page", async () => {
    const plane = await startControlPlane(dialect);
    const statusWith = async (headers: object) =>
      (await call(plane, "AccessService/GetCaller", {}, headers)).status;
    const code = await newCode(plane);
    expect((await signIn(plane, code, { "sec-fetch-site": "same-site" })).status).toBe(403);
    expect(await statusWith({ authorization: `Bearer ${code}` })).toBe(401);

    const tries = await Promise.all([signIn(plane, code), signIn(plane, code)]);
    expect(tries.map(({ status }) => status).toSorted((a, b) => a - b)).toEqual([200, 401]);
    const { halves, setCookie } = present(tries.find(({ status }) => status === 200));
    expect(setCookie).toMatch(/; Path=\/; HttpOnly; SameSite=Strict$/);
    expect(await statusWith(halves)).toBe(200);
    expect(await statusWith({ ...halves, cookie: "" })).toBe(401);
    expect(await statusWith({ ...halves, "x-tapfleet-proof": "guess" })).toBe(401);
    expect(await statusWith({ ...halves, "sec-fetch-site": "same-site" })).toBe(403);

    const kept = JSON.stringify([
      plane.logLines,
      await plane.sql("events"),
      await plane.sql("browser_secrets"),
    ]);
    expect(kept).not.toContain("tfb_");
    await call(plane, "ConsoleService/SignOutBrowser", {}, halves);
    expect(await statusWith(halves)).toBe(401);
    expect(await plane.eventTypes({ types: ["key"] })).toEqual(
      expect.arrayContaining(["key.link_created", "key.signed_in", "key.signed_out"]),
    );

    const https = { origin: "https://fleet.example" };
    const secure = await signIn(plane, await newCode(plane), https);
    expect(secure.setCookie).toMatch(/^__Host-tapfleet=.*; Secure/);
    const stale = await newCode(plane);
    plane.jump(11 * 60_000);
    expect((await signIn(plane, stale)).status).toBe(401);
    expect(await statusWith({ ...secure.halves, ...https })).toBe(200);
    plane.jump(plane.settings.loginTtlMs);
    expect(await statusWith({ ...secure.halves, ...https })).toBe(401);
  });

  test("a watcher gets every device once, and then only those that change", async () => {
    const plane = await startControlPlane(dialect, { CLOUD_HEARTBEAT: "250ms" });
    const host = await ScriptedHost.join(plane, { phones: ["one", "two"] });
    const stop = new AbortController();
    onTestFinished(() => stop.abort());
    const stream = plane.admin.fleet
      .watchDevices({}, { signal: stop.signal })
      [Symbol.asyncIterator]();
    /** Two sweeps, so that one of them began after whatever was just done. */
    const changes = async () => {
      const devices: Device[] = [];
      for (let sweeps = 0; sweeps < 2;) {
        const { value } = await stream.next();
        devices.push(...value.devices);
        sweeps += Number(value.complete);
      }
      return devices.map(({ name, availability, holder }) => [name, availability, holder?.id]);
    };

    expect(await changes()).toHaveLength(2);
    await host.heartbeat();
    await submit(plane.admin);
    await host.claim();
    const { caller } = await plane.admin.access.getCaller({});
    let seen = await changes();
    while (seen.length === 0) seen = await changes();
    expect(seen).toEqual([["one", Availability.BUSY, caller?.id]]);
  });
});

test("pages come with a strict policy, and no other file is served", async () => {
  const { url } = await startControlPlane("sqlite");
  const page = await fetch(`${url}/runs/any`, { headers: { accept: "text/html" } });
  expect(await page.text()).toContain("<title>Tapfleet</title>");
  expect(page.headers.get("content-security-policy")).toMatch(
    /^default-src 'none'; script-src 'self'; style-src 'self';/,
  );
  for (const path of ["assets/..%2f..%2fcli%2fmain.js", "assets/missing.js", "package.json"]) {
    expect((await fetch(`${url}/${path}`)).status).toBe(404);
  }
  expect(await (await fetch(`${url}/healthz`, { headers: { accept: "text/html" } })).text()).toBe(
    "ok\n",
  );
});
