import { z } from "zod";
import type { Point } from "../../device/index.js";
import { actionsOf } from "../../ios/gestures.js";
import { appIds } from "../contract/found-state.js";
import { focusSearchField, openFirstPage, sampleText } from "../contract/settings-app.js";
import { inertPointOf } from "../contract/settings-screen.js";
import { skip } from "../finding.js";
import type { Notebook, Step } from "./notebook.js";
import { durationOf, type TimingName } from "./timings.js";

const tapMs = actionsOf({ kind: "tap", point: { x: 0, y: 0 } }).durationMs;
const keysPerSecond = 30;

/** The calls whose time does not depend on the number of nodes. */
export const callSteps: Step[] = [
  plain("status", "statusMs", ({ commands }) => commands.read("status", z.unknown())),
  plain("lock state", "simpleMs", ({ bench }) => {
    bench.needs("report that it is locked");
    return bench.phone.isLocked();
  }),
  step("new session and its settings", (call, notebook) =>
    notebook.time({ call, pays: { sessionMs: 1, simpleMs: 1 }, fits: "sessionMs" }, () =>
      notebook.commands.renewSession(),
    ),
  ),
  step("launch", async (call, notebook) => {
    const { phone } = notebook.bench;
    await notebook.measure({ call, pays: { launchMs: 1 }, fits: "launchMs" }, async () => {
      await phone.terminateApp(appIds.settings);
      return durationOf(() => phone.launchApp(appIds.settings, []));
    });
    await notebook.bench.look();
  }),
  plain("active app", "appStateMs", ({ bench }) => bench.phone.activeApp()),
  plain("app state", "appStateMs", ({ bench }) => bench.phone.appState(appIds.settings)),
  plain("window size", "windowSizeMs", ({ bench }) => bench.phone.windowSize()),
  plain("screenshot", "screenshotMs", ({ bench }) => bench.phone.screenshot()),
  plain("alert check", "alertMs", ({ commands }) =>
    commands.readIfPresent("alertText", z.string(), "no such alert"),
  ),
  tap("tap by /actions", "actionsMs", ({ bench }, point) =>
    bench.phone.perform({ kind: "tap", point }),
  ),
  tap("tap by /wda/tap", "clickMs", ({ commands }, point) => commands.act("wdaTap", { ...point })),
  step(`typing ${sampleText.length} characters`, async (call, notebook) => {
    const { bench, commands } = notebook;
    const fixedMs = (sampleText.length * 1000) / keysPerSecond;
    const body = { value: [sampleText], frequency: keysPerSecond };
    await focusSearchField(bench);
    await notebook.measure({ call, pays: { typingMs: 1 }, fits: "typingMs", fixedMs }, async () => {
      await bench.requireNoAlert();
      return durationOf(() => commands.act("keys", body));
    });
  }),
  step("terminate", (call, notebook) => {
    const { phone } = notebook.bench;
    return notebook.measure({ call, pays: { terminateMs: 1 }, fits: "terminateMs" }, async () => {
      await phone.launchApp(appIds.settings, []);
      return durationOf(() => phone.terminateApp(appIds.settings));
    });
  }),
];

/** A step that times one call, and is named after it. */
export function step(name: string, run: (call: string, notebook: Notebook) => Promise<void>): Step {
  return { name, run: async (notebook) => run(name, notebook) };
}

function plain(
  name: string,
  fits: TimingName,
  send: (notebook: Notebook) => Promise<unknown>,
): Step {
  return step(name, (call, notebook) =>
    notebook.time({ call, pays: { [fits]: 1 }, fits }, () => send(notebook)),
  );
}

function tap(
  name: string,
  fits: TimingName,
  send: (notebook: Notebook, point: Point) => Promise<void>,
): Step {
  return step(name, async (call, notebook) => {
    const { bench } = notebook;
    const point =
      inertPointOf(await openFirstPage(bench)) ?? skip("Settings has no bar that is safe to tap");
    await notebook.measure({ call, pays: { [fits]: 1 }, fits, fixedMs: tapMs }, async () => {
      await bench.requireClear(point);
      return durationOf(() => send(notebook, point));
    });
  });
}
