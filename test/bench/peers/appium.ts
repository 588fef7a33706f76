import { randomInt } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:net";
import { remote } from "webdriverio";
import { appiumMain, clientsFolder } from "../../clients/programs.js";
import type { Step, Target } from "../rig/flows.js";
import { startProgram, until } from "../rig/processes.js";

/** What the agent sets in its own WDA session. */
const wdaSettings = { waitForIdleTimeout: 1, snapshotMaxDepth: 62 };

/** Appium takes seconds to listen, so its port is below those that the kernel hands out meanwhile. */
async function quietPort() {
  const port = randomInt(20_000, 30_000);
  const probe = createServer().listen(port, "127.0.0.1");
  await once(probe, "listening");
  await once(probe.close(), "close");
  return port;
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

  async function openSession(wdaUrl: string) {
    const driver = await remote({
      hostname: "127.0.0.1",
      port,
      logLevel: "silent",
      capabilities: {
        platformName: "iOS",
        "appium:automationName": "XCUITest",
        "appium:udid": `phone-${new URL(wdaUrl).port}`,
        "appium:platformVersion": "18.5",
        "appium:webDriverAgentUrl": wdaUrl,
        "appium:skipLogCapture": true,
        "appium:newCommandTimeout": 0,
      } as WebdriverIO.Capabilities,
    });
    await driver.updateSettings(wdaSettings);
    return driver;
  }
  return { url, pid, openSession };
}

/** Takes the steps as a test would: one find for each element, and no call that is not needed. */
export async function runInAppium(driver: WebdriverIO.Browser, steps: Step[]) {
  const find = (target: Target) =>
    driver.$(
      "id" in target
        ? `~${target.id}`
        : `-ios predicate string:label == ${JSON.stringify(target.text)}`,
    );
  let tapped: WebdriverIO.Element | undefined;
  for (const step of steps) {
    if (step === "scroll") {
      await driver.execute("mobile: swipe", { direction: "up" });
    } else if ("launchApp" in step) {
      await driver.execute("mobile: terminateApp", { bundleId: step.launchApp });
      await driver.execute("mobile: launchApp", { bundleId: step.launchApp });
    } else if ("tapOn" in step) {
      tapped = await find(step.tapOn).getElement();
      await tapped.click();
    } else if ("inputText" in step) {
      await tapped?.addValue(step.inputText);
    } else if (!(await find(step.assertVisible).isDisplayed())) {
      throw new Error(`Appium did not see ${JSON.stringify(step.assertVisible)}`);
    }
  }
}
