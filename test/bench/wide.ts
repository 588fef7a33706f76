import { scoped } from "./rig/cleanup.js";
import { printTable } from "./rig/figures.js";
import { isChosen } from "./rig/tapfleet.js";
import { builds } from "./wide/builds.js";
import { fleet } from "./wide/fleet.js";
import { longFlow, manyFlows } from "./wide/flows.js";
import { finishedTasks, screenshots } from "./wide/records.js";
import { screen } from "./wide/screen.js";
import { viewers } from "./wide/viewers.js";

/** Each takes a size, and gives its figures by name. The usual size is a tenth of the one here. */
const inputs = [
  { unit: "nodes on a screen", size: 5000, measure: screen },
  { unit: "steps in a flow", size: 2000, measure: longFlow },
  { unit: "flows in a run", size: 2000, measure: manyFlows },
  { unit: "MiB in a build", size: 2040, measure: builds },
  { unit: "devices in a fleet", size: 5000, measure: fleet },
  { unit: "viewers of a phone", size: 100, measure: viewers },
  { unit: "screenshots in a task", size: 500, measure: screenshots },
  { unit: "finished tasks", size: 100_000, measure: finishedTasks },
];

export default async function wide() {
  for (const { unit, size, measure } of inputs) {
    if (!isChosen(unit)) continue;
    const usual = await scoped(() => measure(size / 10));
    const large = await scoped(() => measure(size));
    printTable(
      `${size / 10} and ${size.toLocaleString("en")} ${unit}`,
      Object.entries(usual).map(([name, figure]) => ({
        Measure: name,
        Usual: figure,
        "Ten times": large[name],
        Growth: large[name] / figure,
      })),
    );
  }
}
