import { Picture } from "../../ios/screen/picture.js";
import { videoLagMs } from "../../ios/screen/video-watch.js";
import { framesPerSecond } from "../../ios/wda/settings.js";
import { launchSettings } from "../contract/settings-app.js";
import { takeFrames, withVideo } from "../contract/video.js";
import { skip } from "../finding.js";
import { MotionWatch, restlessAreasOf } from "../survey/motion-watch.js";
import type { Notebook } from "../survey/notebook.js";
import { videoCalls } from "../survey/video-steps.js";
import { type Assumption, type Judgment, reliedOn } from "./assumption.js";

const frameGapMs = 1000 / framesPerSecond;
const comparedFrames = 10;

/** What the video and screenshots show, by which the driver knows that the screen is at rest. */
export const pictureAssumptions: Assumption[] = [
  reliedOn(
    `the video has at least half of the ${framesPerSecond} frames a second asked for`,
    (notebook) => judgeTime(notebook, videoCalls.gap, 2 * frameGapMs),
  ),

  // What is timed by frames can be off by a frame at either end.
  reliedOn(`the video is about ${videoLagMs} ms behind the screen`, (notebook) =>
    judgeTime(notebook, videoCalls.lag, videoLagMs + 2 * frameGapMs),
  ),

  reliedOn("a page has finished sliding about 400 ms after its tap", (notebook) =>
    judgeTime(notebook, videoCalls.transition, notebook.model.transitionMs + 2 * frameGapMs),
  ),

  reliedOn("the frames of a screen at rest are equal", (notebook) =>
    withVideo(notebook.bench, async (nextFrame) => {
      const { bench } = notebook;
      const lagMs = notebook.measured(videoCalls.lag)?.measuredMs ?? videoLagMs;
      const { bounds } = await launchSettings(bench);
      await new MotionWatch(nextFrame, bounds, bench.patienceMs).untilRest(
        performance.now() + lagMs,
      );
      const first = new Picture((await nextFrame()).jpeg);
      const shares = (await takeFrames(nextFrame, comparedFrames)).map(({ jpeg }) =>
        first.shareChangedIn(new Picture(jpeg), bounds, restlessAreasOf(bounds)),
      );
      const differing = (await Promise.all(shares)).filter((share) => share > 0).length;
      return { holds: differing === 0, detail: `${differing} of ${comparedFrames} frames differ` };
    }),
  ),

  reliedOn("a light app with no alert is bright at its sides", async ({ bench }) => {
    bench.needs("report its model and heat");
    if (await bench.phone.isDark()) skip("the phone is in dark mode");
    await launchSettings(bench);
    const holds = await new Picture(await bench.phone.screenshot()).isUndimmed();
    return { holds, detail: holds ? "" : "Settings is not, so each tap pays for an alert check" };
  }),

  {
    ...reliedOn("an alert dims the screen", async ({ bench, commands }) => {
      // The port would not ask WDA if the screen were bright, which is the very thing in doubt.
      if ((await commands.send("alertText")).refusal) {
        skip("no alert can be raised harmlessly; run doctor while one is open over a light app");
      }
      const holds = !(await new Picture(await bench.phone.screenshot()).isUndimmed());
      return { holds, detail: `its sides are ${holds ? "dark" : "bright"} under the open alert` };
    }),
    onlyLooks: true,
  },
];

async function judgeTime(notebook: Notebook, call: string, limitMs: number): Promise<Judgment> {
  notebook.bench.needs("stream video");
  const { measuredMs, detail } = notebook.measured(call) ?? skip(`the ${call} was not timed`);
  return { holds: measuredMs <= limitMs, detail: detail ?? `${Math.round(measuredMs)} ms` };
}
