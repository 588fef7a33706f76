import { randomInt } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:net";
import { remote } from "webdriverio";
import { appiumMain, clientsFolder } from "../../clients/programs.js";
import { startProgram, until } from "../rig/processes.js";

/** Appium takes seconds to listen, so its port is below those that the kernel hands out meanwhile. */
async function quietPort() {
  const port = randomInt(20_000, 30_000);
  const probe = createServer().listen(port, "127.0.0.1");
  await once(probe, "listening");
  await once(probe.close(), "close");
  return port;
}

/** What has the XCUITest driver use a WDA that runs already. */
export function capabilitiesFor(wdaUrl: string) {
  return {
    platformName: "iOS",
    "appium:automationName": "XCUITest",
    "appium:udid": `phone-${new URL(wdaUrl).port}`,
    "appium:platformVersion": "18.5",
    "appium:webDriverAgentUrl": wdaUrl,
    "appium:skipLogCapture": true,
    "appium:newCommandTimeout": 0,
  };
}

/** One Appium server with its XCUITest driver, and with its log of each request off. */
export async function startAppium() {
  const port = await quietPort();
  const url = `http://127.0.0.1:${port}`;
  const flags = ["--address", "127.0.0.1", "--port", String(port), "--log-level", "error"];
  const { pid } = await startProgram([process.execPath, appiumMain, ...flags], /^/, {
    APPIUM_HOME: clientsFolder,
  });
  await until("Appium to listen", () => fetch(`${url}/status`).catch(() => false));

  async function openSession(wdaUrl: string, settings: object = {}) {
    const driver = await remote({
      hostname: "127.0.0.1",
      port,
      logLevel: "silent",
      capabilities: capabilitiesFor(wdaUrl) as WebdriverIO.Capabilities,
    });
    await driver.updateSettings(settings);
    return driver;
  }
  return { url, pid, openSession };
}
