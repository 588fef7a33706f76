import { type Assumed, checkAssumptions } from "../assumptions/assumptions.js";
import { outcomeOfError } from "../finding.js";
import { callSteps } from "./call-steps.js";
import { fitModel } from "./fit.js";
import { Notebook, type ReadScreen, type ScreenName, type SurveyOptions } from "./notebook.js";
import { readSteps } from "./read-steps.js";
import { type Timing, type TimingModel, timingOf } from "./timings.js";
import { videoSteps } from "./video-steps.js";

/** How a phone compares with the simulator, and with what the driver takes for granted. */
export interface Survey {
  timings: Timing[];
  fittedTiming: Partial<TimingModel>;
  assumptions: Assumed[];
  screens: Map<ScreenName, ReadScreen>;
}

/** It follows the contract's checks, on the same bench, and never rejects. */
export async function surveyPhone(options: SurveyOptions): Promise<Survey> {
  const { bench, model } = options;
  const notebook = new Notebook(options);
  const untimed: Timing[] = [];
  for (const step of [...readSteps, ...callSteps, ...videoSteps]) {
    if (bench.stopReason) break;
    await step.run(notebook).catch((error: unknown) => {
      const { detail, shareable } = outcomeOfError(error);
      untimed.push({ call: step.name, detail, shareable });
    });
  }
  const { measurements, screens } = notebook;
  return {
    timings: [...measurements.map((each) => timingOf(each, model)), ...untimed],
    fittedTiming: fitModel(measurements, model),
    assumptions: await checkAssumptions(notebook),
    screens,
  };
}
