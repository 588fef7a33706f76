import { once } from "node:events";
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { describe, expect, inject, onTestFinished, test } from "vitest";
import { addDevice } from "../../agent/index.js";
import { loadSuite } from "../../client/flows/index.js";
import { Role } from "../../gen/tapfleet/v1/access_service_pb.js";
import { Driver, Health, Lifecycle } from "../../gen/tapfleet/v1/fleet_pb.js";
import { StepOutcome } from "../../gen/tapfleet/v1/flow_pb.js";
import { TaskState } from "../../gen/tapfleet/v1/task_pb.js";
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
      await press(page, "Run");
      await see(page, "1 succeeded, 1 failed");
      await page.getByRole("img", { name: "failure.png" }).waitFor();
      await page.getByLabel("Screen tree").getByText("Application").first().waitFor();
      await page.getByRole("button", { name: /^succeeded one/ }).click();
      await page.getByLabel("Steps").getByText("tapOn: Add one").waitFor();

      await follow(page, "desk-1");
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
      await page.keyboard.type("correct-horse");
      await see(page, "inputText: ••••");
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
      expect(await readFile(saved, "utf8")).not.toContain("horse");
      await press(page, "Done");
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
