import { once } from "node:events";
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { fromBinary, toBinary } from "@bufbuild/protobuf";
import { durationFromMs } from "@bufbuild/protobuf/wkt";
import type { Route } from "playwright-core";
import { describe, expect, inject, onTestFinished, test } from "vitest";
import { addDevice } from "../../agent/index.js";
import { loadSuite } from "../../client/flows/index.js";
import { Role } from "../../gen/tapfleet/v1/access_service_pb.js";
import { Driver, Health, Lifecycle } from "../../gen/tapfleet/v1/fleet_pb.js";
import { ListHostsRequestSchema } from "../../gen/tapfleet/v1/fleet_service_pb.js";
import { StepOutcome } from "../../gen/tapfleet/v1/flow_pb.js";
import { TaskState } from "../../gen/tapfleet/v1/task_pb.js";
import { eventTypes } from "../../server/events/record.js";
import { profiles } from "../../simulator/index.js";
import { present } from "../access/rig.js";
import { startAgent, startPhone } from "../support/agent.js";
import { briskTiming, startControlPlane } from "../support/control-plane.js";
import { scratchFolder } from "../support/databases.js";
import { ended, submit } from "../support/flows.js";
import { ScriptedHost } from "../support/scripted-host.js";
import { answer, follow, linkFor, press, see, withBrowser } from "./rig.js";

const password = "correct horse";

describe.skipIf(!inject("chromiumPath"))("in Chromium", () => {
  const visit = withBrowser();

  test(
    "one signs in, adds a host, runs flows, drives a phone and unpairs it",
    { timeout: 120_000 },
    async () => {
      const plane = await startControlPlane("sqlite", briskTiming);
      await plane.admin.access.createUser({
        name: "root",
        password,
        access: { role: Role.TENANT_ADMIN },
      });
      const page = await visit(`${plane.url}/hosts/new`);

      await answer(page, { "User name": "root", Password: "a wrong guess" });
      await see(page, "wrong user name or password");
      await answer(page, { Password: password });

      // The address that was asked for outlasts the sign-in.
      await page.getByRole("option", { name: "default" }).waitFor({ state: "attached" });
      await answer(page, { Name: "mini" });
      const command = await page.getByText("tapfleet agent setup --join").innerText();
      const [folder, phone] = [await scratchFolder(), await startPhone()];
      await addDevice(folder, { name: "desk-1", wdaUrl: phone.url, labels: {} });
      startAgent({
        HOST_AGENT_STATE_DIR: folder,
        HOST_AGENT_ENROLLMENT_TOKEN: command.split(" ")[4] ?? "",
      });
      await see(page, "1 phone has arrived");

      await follow(page, "Fleet");
      await follow(page, "Run a flow");
      await page.getByLabel("Flow", { exact: true }).fill("appId: a\n---\n- tapOnn: Add one");
      await see(page, /flow\.yaml:3.*tapOn\b/);
      const suite = join(await scratchFolder(), "suite");
      await mkdir(join(suite, "parts"), { recursive: true });
      const flow = (steps: string) => `appId: dev.tapfleet.counter\n---\n${steps}`;
      await writeFile(join(suite, "parts/add.yaml"), flow("- launchApp\n- tapOn: Add one"));
      await writeFile(join(suite, "one.yaml"), flow("- runFlow: parts/add.yaml"));
      await writeFile(
        join(suite, "two.yaml"),
        flow("- extendedWaitUntil: {visible: Nowhere, timeout: 1}"),
      );
      await page.getByLabel("Folder").setInputFiles(suite);
      await see(page, "suite/two.yaml");
      await page.getByLabel("Run name").fill("Nightly");
      await press(page, "Run");
      await page.getByRole("heading", { name: "Nightly" }).waitFor();
      await see(page, "1 succeeded, 1 failed");
      await page.getByRole("img", { name: "failure.png" }).waitFor();
      await page.getByLabel("Screen tree").getByText("Application").first().waitFor();
      await page.getByRole("button", { name: /^succeeded one/ }).click();
      await page.getByLabel("Steps").getByText("tapOn: Add one").waitFor();

      // A session that the same user has open elsewhere is not the console's to drive.
      const { token } = await plane.as().access.login({ username: "root", password });
      await plane.as(token).sessions.acquireSession({ name: "MCP" });
      await follow(page, "desk-1");
      await press(page, "Free it");
      await answer(page, { Reason: "mine" });
      await press(page, "Take this phone");
      await press(page, "Open");
      await answer(page, { "Bundle id or URL": "dev.tapfleet.signin" });
      const picture = page.getByRole("application");
      /** Finds the element through the list, then goes to it on the picture. */
      const pointAt = async (name: RegExp) => {
        await page.getByRole("button", { name }).hover();
        const box = present(await page.locator(".outline").boundingBox());
        await page.mouse.move(box.x + box.width / 2, box.y + box.height / 2);
      };
      const click = async () => {
        await page.mouse.down();
        await page.mouse.up();
      };
      await picture.waitFor();
      await pointAt(/^Email/);
      await see(page, "- tapOn: { id: email }");
      await click();
      await page.keyboard.type("ada@example.comm");
      await page.keyboard.press("Backspace");
      await page.getByText("inputText: ada@example.com", { exact: true }).waitFor();
      await page.locator(".stand[aria-busy=false]").waitFor();
      await pointAt(/SecureTextField/);
      await click();
      await page.keyboard.type("correct-hors");
      await see(page, "inputText: ••••");
      // The last letter is clicked on the phone's own keyboard, where it is the third key.
      const { height, keyboardHeight } = profiles[phone.model];
      const box = present(await picture.boundingBox());
      await picture.click({
        position: { x: box.width / 4, y: (box.height * (height - keyboardHeight + 20)) / height },
      });
      await page.locator(".stand[aria-busy=false]").waitFor();
      await pointAt(/^Sign in.*Button/);
      await click();
      await see(page, "Signed in as ada@example.com");
      await picture.dragTo(picture, {
        sourcePosition: { x: 100, y: 400 },
        targetPosition: { x: 100, y: 200 },
      });
      await see(page, /^swipe: /);

      await press(page, "Save as a flow");
      const saving = page.waitForEvent("download");
      await answer(page, { Name: "recorded" });
      const saved = join(suite, "recorded.yaml");
      await (await saving).saveAs(saved);
      expect(await readFile(saved, "utf8")).not.toMatch(/hors|"e"|PASSWORD_2/);
      await press(page, "Done");
      await press(page, "Open");
      await answer(page, { "Bundle id or URL": "dev.tapfleet.lab" });
      await press(page, "Ask permission Button");
      await press(page, "Allow Alert button");
      await see(page, "tapOn: { text: Allow, index:");
      await press(page, "Release");
      const replay = await submit(plane.admin, {
        ...(await loadSuite([saved])),
        secrets: { PASSWORD: "correct-horse" },
      });
      expect((await ended(plane.admin, replay)).state).toBe("succeeded");

      await press(page, "Unpair");
      await answer(page, { Reason: "sold" });
      await page.getByRole("button", { name: "Re-enroll" }).waitFor();
      const { devices } = await plane.admin.fleet.listDevices({ includeGone: true });
      expect(devices.map(({ lifecycle }) => lifecycle)).toEqual([Lifecycle.UNPAIRED]);
      await follow(page, "Fleet");
      await page.getByRole("button", { name: "Phones 0" }).waitFor();
      await page.goto(`${plane.url}/audit?type=device&actor=root`);
      await page.getByRole("row", { name: /device\.unpaired.*sold/ }).waitFor();
      const kinds = await page.getByLabel("Kind").locator("option").allTextContents();
      expect(new Set(kinds.slice(1).map((kind) => kind.toLowerCase()))).toEqual(
        new Set(
          Object.values(eventTypes).flatMap((types) => types.map((type) => type.split(".")[0])),
        ),
      );
    },
  );

  test("hostile text stays text, and the page outlives a restart of the server", async () => {
    const plane = await startControlPlane("sqlite", briskTiming);
    const hostile = (what: string) => `<img src=x onerror=alert(1)>${what}`;
    const host = await ScriptedHost.join(plane, {
      name: hostile("host"),
      phones: [{ name: hostile("phone"), labels: { team: hostile("label") } }],
    });
    const taskId = await submit(plane.admin);
    const { attemptId } = await host.claim();
    await host.upload(attemptId, "failure.png", Buffer.from("<script>alert(1)</script>"));
    const steps = [{ text: hostile("step"), outcome: StepOutcome.FAILED }];
    const results = [{ attemptId, state: TaskState.FAILED, message: hostile("message"), steps }];
    await host.client.host.reportResults({ processNumber: host.processNumber, results });
    const report = { deviceId: host.deviceId, driver: Driver.WDA, health: Health.ERROR };
    await host.heartbeat({ devices: [{ ...report, healthReason: hostile("reason") }] });

    const page = await visit(await linkFor(plane.admin));
    const expectText = async (...texts: string[]) => {
      for (const what of texts)
        await page.getByText(hostile(what)).first().waitFor({ state: "attached" });
      expect(await page.locator("main img").count()).toBe(0);
    };
    await expectText("host", "phone", "label", "reason");

    await plane.stop();
    await see(page, "The server does not answer");
    await plane.restart();
    await ScriptedHost.join(plane, { name: "later", phones: ["after-restart"] });
    await see(page, "after-restart");
    await page.getByText("The server does not answer").waitFor({ state: "hidden" });
    await page.keyboard.press("/");
    await page.keyboard.type("onerror label");
    await page.getByText("after-restart").waitFor({ state: "hidden" });
    expect(page.url()).toBe(`${plane.url}/?q=onerror+label`);

    await follow(page, hostile("phone"));
    await expectText("host", "phone", "label", "reason");
    await page.goto(`${plane.url}/runs/${(await ended(plane.admin, taskId)).runId}`);
    await expectText("step", "message");
    await see(page, "failure.png cannot be shown as a picture");
    await press(page, "Run again");
    await page.getByRole("dialog").getByRole("button", { name: "Run again" }).click();
    await press(page, "Cancel run");
    await answer(page, { Reason: "enough" });
    await see(page, "1 cancelled");
  });

  test("an administrator's pages offer what the server allows, and miss nothing", async () => {
    const plane = await startControlPlane("sqlite");
    const { access, fleet } = plane.admin;
    const roles = { me: Role.TENANT_ADMIN, peer: Role.TENANT_ADMIN, boss: Role.PLATFORM_ADMIN };
    await Promise.all(
      Object.entries(roles).map(([name, role]) =>
        access.createUser({ name, password, access: { role } }),
      ),
    );
    const { token } = await access.createApiKey({ name: "mine", access: { role: roles.me } });
    const me = plane.as((await plane.as().access.login({ username: "me", password })).token);
    const page = await visit(await linkFor(me));
    const row = (name: string) => page.getByRole("row", { name: new RegExp(`^${name}`) });
    const buttonsOf = async (name: string) => {
      await row(name).waitFor();
      return row(name).getByRole("button").allTextContents();
    };

    await follow(page, "Users");
    expect(await buttonsOf("me")).toEqual(["Set password"]);
    expect(await buttonsOf("boss")).toEqual([]);
    await press(page, "Change role");
    await page.getByRole("combobox", { name: "Role" }).selectOption({ label: "Site operator" });
    expect(await page.getByLabel("May also unpair").isChecked()).toBe(false);
    await page.keyboard.press("Escape");

    await follow(page, "API keys");
    expect(await buttonsOf("mine")).toEqual(["Revoke"]);
    expect(await buttonsOf(".*Platform admin")).toEqual([]);
    const held = new Promise<Route>((resolve) => void page.route("**/CreateApiKey", resolve));
    await press(page, "Make a key");
    await answer(page, { Name: "ci" });
    const call = await held;
    await page.getByRole("button", { name: "Close", disabled: true }).waitFor();
    for (let presses = 0; presses < 3; presses++) await page.keyboard.press("Escape");
    await call.continue();
    await see(page, "Copy it now");
    await press(page, "Done");

    const host = await ScriptedHost.join(plane);
    const taskId = await submit(plane.as(token), { runTimeout: durationFromMs(1000) });
    const { attemptId } = await host.claim();
    await plane.pass(60_000);
    await page.goto(`${plane.url}/runs/${(await ended(plane.admin, taskId)).runId}`);
    await see(page, "1 lost");
    await host.report(attemptId);
    // As when the tab comes back to the front, which saves waiting for the next poll.
    await page.evaluate("dispatchEvent(new Event('visibilitychange'))");
    await see(page, "1 succeeded");

    // With one host to a page, a pending one is past the first.
    await fleet.provisionHost({ name: "newest" });
    await page.route("**/ListHosts", (route) => {
      const request = fromBinary(ListHostsRequestSchema, present(route.request().postDataBuffer()));
      const postData = Buffer.from(toBinary(ListHostsRequestSchema, { ...request, limit: 1 }));
      return route.continue({ postData });
    });
    await follow(page, "Hosts");
    expect(await buttonsOf("newest")).toEqual(["Regenerate", "Revoke"]);
    await page.getByRole("button", { name: "Show more" }).waitFor();
  });

  test("a viewer sees no way to change things, and another port cannot act as them", async () => {
    const plane = await startControlPlane("sqlite", briskTiming);
    const host = await ScriptedHost.join(plane);
    const { key, token } = await plane.admin.access.createApiKey({
      name: "wall",
      access: { role: Role.VIEWER },
    });
    const page = await visit(await linkFor(plane.as(token)));

    await follow(page, "phone");
    await see(page, host.deviceId);
    expect(await page.locator(".page > header, .stand").locator("button, .button").count()).toBe(0);
    expect(await page.getByRole("navigation").innerText()).not.toMatch(/Users|keys|Sites|Tenants/);
    expect(await page.evaluate("document.cookie")).toBe("");

    let leaked = "";
    const neighbour = createServer((request, response) => {
      leaked ||= request.headers.cookie ?? "";
      response.end();
    }).listen(0, "127.0.0.1");
    onTestFinished(() => neighbour.close().closeAllConnections());
    await once(neighbour, "listening");
    const other = await page.context().newPage();
    await other.goto(`http://127.0.0.1:${(neighbour.address() as AddressInfo).port}`);
    const url = `${plane.url}/tapfleet.v1.ConsoleService/CreateSignInLink`;
    const options = {
      method: "POST",
      credentials: "include",
      body: "{}",
      headers: { "content-type": "application/json" },
    } as const;
    await other.evaluate(
      ([target, init]) =>
        Promise.allSettled([fetch(target, init), fetch(target, { ...init, mode: "no-cors" })]),
      [url, options] as const,
    );
    expect(leaked).toContain("tapfleet");
    const forged = {
      ...options.headers,
      cookie: leaked,
      origin: plane.url,
      "sec-fetch-site": "same-origin",
    };
    expect((await fetch(url, { ...options, headers: forged })).status).toBe(401);
    expect(await plane.eventTypes({ types: ["key.link_created"] })).toHaveLength(1);
    await other.close();

    await page.goto(`${plane.url}/users`);
    await see(page, "Your role does not include this page");
    await plane.admin.access.revokeApiKey({ key: key?.id });
    await see(page, "Sign in to Tapfleet");
  });
});
