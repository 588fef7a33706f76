import type { Launch } from "../../apps/app.js";
import type { Device } from "../../device/device.js";
import { activeApps, isInForeground } from "../active-app.js";
import { type Body, isRecord, optionalText, toList, toNumber } from "../body.js";
import { WdaError, wrappedError } from "../error.js";
import { type Route, type SessionCall, rootRoute, sessionRoute, sharedRoute } from "../route.js";

const appStates = { notRunning: 1, background: 3, foreground: 4 };

export const appRoutes: Route[] = [
  sessionRoute("POST /wda/apps/launch", "launch", (call) => {
    call.device.open(bundleIdOf(call.body), launchOf(call.body));
    expectToRun(call, true);
  }),
  sessionRoute("POST /wda/apps/activate", "launch", ({ device, body }) => {
    device.open(bundleIdOf(body));
  }),
  sessionRoute("POST /wda/apps/terminate", "terminate", (call) => {
    expectToRun(call, false);
    return call.device.terminate(bundleIdOf(call.body));
  }),
  sessionRoute("POST /wda/apps/state", "appState", ({ device, body }) => {
    const process = device.processOf(bundleIdOf(body));
    if (!process) return appStates.notRunning;
    return isInForeground(device, process) ? appStates.foreground : appStates.background;
  }),
  sessionRoute("GET /wda/apps/list", "activeApp", ({ device }) =>
    activeApps(device).map(({ pid, launch }) => ({ pid, bundleId: launch.bundleId })),
  ),
  sessionRoute("POST /wda/resetAppAuth", "terminate", resetPermission),
  rootRoute("POST /wda/apps/launchUnattached", "launch", ({ device, body }) => {
    try {
      device.open(bundleIdOf(body));
    } catch {
      throw new WdaError("unknown error", "LSApplicationWorkspace failed to launch app");
    }
  }),
  sharedRoute("GET /wda/activeAppInfo", "activeApp", ({ runner, session }) => {
    const { pid, launch } = runner.activeApp(session);
    // WDA remembers how it launched the session's own app, and no other.
    const isKnown = launch.bundleId === session?.testedApp?.bundleId;
    return {
      pid,
      bundleId: launch.bundleId,
      name: "",
      processArguments: isKnown
        ? { args: launch.arguments, env: launch.environment }
        : { args: [], env: {} },
    };
  }),

  rootRoute("POST /wda/homescreen", "button", ({ device }) => device.goHome()),
  sessionRoute(
    "POST /wda/deactivateApp",
    "button",
    async ({ runner, device, timer, session, body }) => {
      const { bundleId } = runner.activeApp(session).app;
      device.goHome();
      await timer.spend(toNumber(body.duration ?? 3) * 1000 + device.clock.timing.launchMs);
      device.open(bundleId);
    },
  ),
  sessionRoute("POST /url", "launch", ({ device, body }) => {
    const url = optionalText(body.url);
    if (url === undefined) throw new WdaError("invalid argument", "URL is required");
    openUrl(device, url, optionalText(body.bundleId));
  }),
];

/** iOS ends an app whose permissions change under it. */
function resetPermission({ runner, device, session, body }: SessionCall): void {
  if (body.resource === undefined) {
    throw new WdaError(
      "invalid argument",
      "The 'resource' argument must be set to a valid resource identifier (numeric value). See https://developer.apple.com/documentation/xctest/xcuiprotectedresource?language=objc",
    );
  }
  const { bundleId } = runner.activeApp(session).app;
  device.permissions.forgetResource(bundleId, toNumber(body.resource));
  device.terminate(bundleId);
}

export function launchOf({ arguments: given, environment }: Body): Partial<Launch> {
  const variables = Object.entries(isRecord(environment) ? environment : {});
  return {
    arguments: toList(given).map(String),
    environment: Object.fromEntries(variables.map(([name, value]) => [name, String(value)])),
  };
}

export function openUrl(device: Device, url: string, bundleId: string | undefined): void {
  requireIos16_4(device, `Cannot open '${url}' with the default application assigned for it.`);
  const handler = bundleId ?? device.handlerOf(url);
  if (handler === undefined) {
    throw wrappedError("unknown error", `No application is registered to open '${url}'`);
  }
  device.open(handler).app.openUrl?.(url);
}

export function requireIos16_4(device: Device, failure: string): void {
  if (device.options.iosVersion.localeCompare("16.4", "en", { numeric: true }) >= 0) return;
  throw wrappedError("unknown error", `${failure} This API requires an iOS 16.4+ runtime`);
}

function bundleIdOf(body: Body): string {
  const bundleId = optionalText(body.bundleId);
  if (bundleId) return bundleId;
  throw new WdaError("unknown error", "Invalid parameter not satisfying: bundleIdentifier");
}

function expectToRun({ session: { testedApp }, body }: SessionCall, isExpected: boolean): void {
  if (testedApp && testedApp.bundleId === body.bundleId) testedApp.isExpectedToRun = isExpected;
}
