import { expect, type TestContext } from "vitest";
import { type DoctorOptions, examine } from "../../agent/doctor/index.js";
import { createWdaDriver, videoPortAt } from "../../agent/ios/index.js";
import { readAgentSettings } from "../../agent/settings.js";
import {
  type SimulatedPhoneOptions,
  startSimulatedPhone,
  timingModel,
} from "../../simulator/index.js";
import { scratchFolder } from "../support/databases.js";

export const exercise = { model: timingModel, samples: 1 };

export const says = (pattern: RegExp) => expect.stringMatching(pattern);

export function examineHost(env: Record<string, string>, options: Partial<DoctorOptions> = {}) {
  return examine(readAgentSettings({ env }), { signal: new AbortController().signal, ...options });
}

/** A host that is not enrolled, and whose server is a port on which nothing listens any more. */
export async function loneHost() {
  const gone = await startSimulatedPhone();
  await gone.close();
  const stateDir = await scratchFolder();
  return {
    stateDir,
    env: { HOST_AGENT_STATE_DIR: stateDir, HOST_AGENT_CONTROL_PLANE_URL: gone.url },
  };
}

/** A small phone with no video unless it is asked for, and its driver. Concurrent tests can use it. */
export async function startDriver(
  context: TestContext,
  { videoUrl, ...options }: SimulatedPhoneOptions & { videoUrl?: string | undefined },
) {
  const simulated = await startSimulatedPhone({ model: "iPhone SE", mjpegPort: false, ...options });
  const { url, mjpegUrl = videoUrl } = simulated;
  const driver = createWdaDriver({
    url,
    connectVideo: mjpegUrl ? videoPortAt(mjpegUrl) : undefined,
  });
  context.onTestFinished(async () => {
    await Promise.all([driver.close(), simulated.close()]);
  });
  return { simulated, driver };
}

/** An element of an XML page source. */
export function element(type: string, frame: number[], attributes = "", ...children: string[]) {
  const [x, y, width, height] = frame;
  const tag = `XCUIElementType${type}`;
  const place = `x="${x}" y="${y}" width="${width}" height="${height}"`;
  return `<${tag} type="${tag}" ${place} ${attributes}>${children.join("")}</${tag}>`;
}

/** The first page of Settings on someone's own phone, with the quirks of a real tree. */
export function ownersSettings() {
  const whole = [0, 0, 375, 667];
  const row = (y: number, label: string, id = label) =>
    element(
      "Cell",
      [0, y, 375, 44],
      `name="${id}" label="${label}"`,
      element("Image", [16, y < 667 ? y + 8 : 100, 28, 28], 'visible="false"'),
    );
  const list = element(
    "Table",
    whole,
    "",
    row(100, "Ada Lovelace, Apple Account"),
    row(280, "Wi-Fi, Byron Manor", "com.apple.settings.wifi"),
    row(324, "General", "com.apple.settings.general"),
    row(368, "ada@example.org", "com.apple.settings.followUpItem.Lovelace"),
    row(700, "+44 7700 900123"),
  );
  const window = element("Window", whole, "", list, element("Toolbar", whole, 'visible="false"'));
  return element("Application", whole, 'label="Settings" bundleId="com.apple.Preferences"', window);
}
