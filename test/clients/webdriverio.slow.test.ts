import { spawn } from "node:child_process";
import { once } from "node:events";
import { expect, inject, onTestFinished, test } from "vitest";
import { Key, remote } from "webdriverio";
import { untilIdle } from "../support/agent.js";
import type { ControlPlane } from "../support/control-plane.js";
import { scratchFolder } from "../support/databases.js";
import { freePort } from "../support/free-port.js";
import { openSessions, signInApp, startFleet } from "../webdriver/rig.js";
import { appiumMain, clientsFolder } from "./programs.js";

const appium = { platformName: "iOS", "appium:automationName": "XCUITest" };

function optionsFor(plane: ControlPlane, capabilities: object) {
  return {
    protocol: "http",
    hostname: "127.0.0.1",
    port: plane.port,
    path: "/wd/hub",
    user: "ci",
    key: plane.adminToken,
    logLevel: "silent" as const,
    capabilities: { ...appium, "appium:deviceName": "iPhone", ...capabilities },
  };
}

async function signIn(driver: WebdriverIO.Browser) {
  await driver.$("~email").setValue("ada@example.com");
  await driver.$("-ios predicate string:name == 'password'").setValue("correct-horse");
  await driver.$("-ios class chain:**/XCUIElementTypeButton[`name == 'submit'`]").click();
  await driver.$("//*[@label='Signed in as ada@example.com']").waitForDisplayed();
}

function startNode(args: string[], env: Record<string, string> = {}) {
  const child = spawn(process.execPath, args, {
    cwd: clientsFolder,
    env: { PATH: process.env["PATH"], ...env },
  });
  const exited = once(child, "close");
  let output = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => (output += text));
  const kill = async () => {
    child.kill("SIGKILL");
    await exited;
  };
  onTestFinished(kill);
  return {
    kill,
    printed: (pattern: RegExp) => expect.poll(() => output, { timeout: 50_000 }).toMatch(pattern),
  };
}

test("webdriverio signs in, and its Appium helpers work", async () => {
  const { plane, phone } = await startFleet();
  const driver = await remote(optionsFor(plane, { "appium:bundleId": signInApp }));
  await driver.$("~email").tap();
  await driver.keys(["a", "b", Key.Backspace]);
  expect(await driver.$("~email").getText()).toBe("a");
  expect(await driver.isKeyboardShown()).toBe(true);
  await signIn(driver);

  await driver.$("~sign-out").click();
  expect(await driver.getAlertText()).toMatch(/sign out/i);
  await driver.dismissAlert();
  expect(await driver.getPageSource()).toMatch(/<AppiumAUT>[^]*Signed in as ada@example.com/);
  expect(await driver.takeScreenshot()).toMatch(/^iVBOR/);
  expect(await driver.getWindowSize()).toEqual({ width: 402, height: 874 });
  expect(await driver.getContexts()).toEqual(["NATIVE_APP"]);
  expect(await driver.$("~absent").isExisting()).toBe(false);
  await driver.setOrientation("LANDSCAPE");
  expect(await driver.getOrientation()).toBe("LANDSCAPE");
  await driver.setOrientation("PORTRAIT");
  await driver.lock();
  expect(await driver.isLocked()).toBe(true);
  await driver.unlock();

  await driver.activateApp("dev.tapfleet.list");
  await driver.swipe({ direction: "up", duration: 50 });
  expect(phone.visibleTexts()).not.toContain("Row 1");
  await driver.deepLink("tapfleet-list://row/7", "dev.tapfleet.list");
  expect(phone.visibleTexts()).toContain("Details for Row 7");
  await driver.relaunchActiveApp();
  expect(await driver.queryAppState("dev.tapfleet.list")).toBe(4);
  await driver.deleteSession();
  expect(await openSessions(plane)).toEqual([]);
});

test("a tap whose reply is lost happens once, though webdriverio retries", async () => {
  const { plane, phone } = await startFleet();
  const driver = await remote(optionsFor(plane, { "appium:bundleId": "dev.tapfleet.counter" }));
  const { elementId } = await driver.$("~increment").getElement();
  void phone.faults.dropReply(/click$/);
  await expect(driver.elementClick(elementId)).rejects.toThrow(/outcome unknown/);
  expect(await driver.getPageSource()).toContain("Count: 1");
  await driver.elementClick(elementId);
  expect(phone.state.counter.total).toBe(2);
});

test("killing a client frees its phone after its newCommandTimeout", async () => {
  const { plane, phone } = await startFleet();
  const options = optionsFor(plane, {
    "appium:bundleId": signInApp,
    "appium:newCommandTimeout": 2,
  });
  const script = `
    const driver = await (await import("webdriverio")).remote(${JSON.stringify(options)});
    for (;;) console.log(await driver.getOrientation());`;
  const client = startNode(["--input-type=module", "--eval", script]);
  await client.printed(/PORTRAIT/);
  await client.kill();
  await untilIdle(plane.admin, 1);
  const { sessions } = await plane.admin.sessions.listSessions({ includeEnded: true });
  expect(sessions[0]?.message).toBe("it was idle for 2s");
  await expect.poll(() => phone.state.runningApps).toEqual([]);
});

test.skipIf(!inject("hasAppium"))(
  "Appium's own XCUITest driver signs in through a WDA URL, and killing it frees the phone",
  async () => {
    const port = await freePort();
    const server = startNode([appiumMain, "--address", "127.0.0.1", "--port", String(port)], {
      HOME: await scratchFolder(),
    });
    const { plane, phone } = await startFleet();
    await server.printed(/listener started/);

    const { session } = await plane.admin.sessions.acquireSession({ idleTimeout: { seconds: 2n } });
    const sessionId = session?.id;
    // Appium can take longer than that to load its driver.
    const touch = () => void plane.admin.sessions.touchSession({ sessionId }).catch(() => {});
    const touching = setInterval(touch, 200);
    onTestFinished(() => clearInterval(touching));
    const { url } = await plane.admin.sessions.createWdaUrl({ sessionId });
    const driver = await remote({
      hostname: "127.0.0.1",
      port,
      logLevel: "silent",
      capabilities: {
        ...appium,
        "appium:udid": session?.device?.id,
        "appium:platformVersion": session?.facts?.iosVersion,
        "appium:webDriverAgentUrl": url,
        "appium:skipLogCapture": true,
      } as WebdriverIO.Capabilities,
    });
    await driver.activateApp(signInApp);
    await signIn(driver);
    expect(phone.visibleTexts()).toContain("Signed in as ada@example.com");

    clearInterval(touching);
    await server.kill();
    await untilIdle(plane.admin, 1);
    expect(await plane.admin.sessions.getSession({ sessionId })).toMatchObject({
      session: { message: "it was idle for 2s" },
    });
  },
);
