import { startAppium } from "../peers/appium.js";
import { timeMs } from "../rig/figures.js";
import { findSettings, runScript } from "./appium-script.js";
import type { Runner, System } from "./measure.js";

/** `waitForIdleTimeout` and `animationCoolOffTimeout`, in seconds, from the fastest to the safest. */
const ladder = [
  [0, 0],
  [0.15, 0],
  [0.5, 0],
  [2, 0],
  [0, 3],
  [0.15, 3],
  [2, 3],
];

/** Each phone keeps one session, whose creation and settings are left out of the time. */
export const appium: System = {
  phones: { count: 24, perProcess: 6 },
  async start(phones) {
    const { openSession } = await startAppium();
    const drivers: WebdriverIO.Browser[] = [];
    for (const { address } of phones) drivers.push(await openSession(address.wdaUrl, findSettings));
    const screen = await drivers[0].getWindowRect();

    return ladder.map(([waitForIdleTimeout, animationCoolOffTimeout]): Runner => ({
      settings: `waitForIdleTimeout ${waitForIdleTimeout}, animationCoolOffTimeout ${animationCoolOffTimeout}`,
      // The cool-off only follows a gesture, and only a swipe leaves anything moving.
      suits: ({ script }) =>
        animationCoolOffTimeout === 0 || script.some(({ kind }) => kind === "swipe"),
      async run({ index }, { script }) {
        await drivers[index].updateSettings({ waitForIdleTimeout, animationCoolOffTimeout });
        return timeMs(() => runScript(drivers[index], screen, script));
      },
    }));
  },
};
