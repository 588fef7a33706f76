import type { Orientation } from "../../device/device.js";
import { screenshot } from "../../device/display.js";
import type { Size } from "../../screen/geometry.js";
import { descriptionSource, jsonSource, xmlSource } from "../../screen/page-source.js";
import { optionalText } from "../body.js";
import { WdaError } from "../error.js";
import { type Call, type Route, offQueue, sessionRoute, sharedRoute } from "../route.js";
import type { Located, Runner } from "../runner.js";
import { disabledXmlAttributes } from "../settings.js";

const orientations = new Map<string, Orientation>([
  ["PORTRAIT", "portrait"],
  ["LANDSCAPE", "landscape left"],
  ["UIA_DEVICE_ORIENTATION_LANDSCAPERIGHT", "landscape right"],
  ["UIA_DEVICE_ORIENTATION_PORTRAIT_UPSIDEDOWN", "upside down"],
]);

export const screenRoutes: Route[] = [
  sharedRoute("GET /source", "source", source),
  offQueue(sharedRoute("GET /screenshot", "screenshot", ({ device }) => screenshot(device))),

  sharedRoute("GET /window/size", "inspect", windowSize),
  sessionRoute("GET /window/rect", "inspect", (call) => ({ x: 0, y: 0, ...windowSize(call) })),
  sharedRoute("GET /wda/screen", "inspect", ({ device }) => {
    const screenSize = device.screenSize();
    const height = device.statusBarHeight();
    return {
      screenSize,
      statusBarSize: { width: height > 0 ? screenSize.width : 0, height },
      displayId: 1,
      scale: device.options.profile.scale,
    };
  }),

  sharedRoute("GET /orientation", "inspect", ({ runner, device, session }) =>
    device.isLandscape(runner.activeApp(session)) ? "LANDSCAPE" : "PORTRAIT",
  ),
  sharedRoute("POST /orientation", "gesture", rotate),
];

async function source({ runner, session, params }: Call): Promise<unknown> {
  const { format = "xml", scope } = params;
  const excluded = params.excluded_attributes?.split(",") ?? [];
  switch (format.toLowerCase()) {
    case "xml":
      await runner.settle("animationCoolOffTimeout");
      return xmlOf(runner, runner.application(session), excluded, scope);
    case "json":
      return jsonSource(runner.application(session).element, new Set(excluded));
    case "description":
      return descriptionSource(runner.application(session).element);
    default:
      throw new WdaError(
        "invalid argument",
        `Unknown source format '${format}'. Only (\n    xml,\n    json,\n    description\n) source formats are supported.`,
      );
  }
}

export function xmlOf(
  runner: Runner,
  root: Located,
  excluded: string[] = [],
  scope?: string,
): string {
  return xmlSource(root.element, {
    excluded: new Set([...excluded, ...disabledXmlAttributes(runner.settings)]),
    scope,
    application: { processId: root.process.pid, bundleId: root.process.app.bundleId },
  });
}

function windowSize({ runner, device, session }: Call): Size {
  return device.screenSize(runner.activeApp(session));
}

/** WDA turns the phone, then fails unless the app has followed. */
function rotate({ runner, device, session, body }: Call): void {
  const process = runner.activeApp(session);
  const orientation = orientations.get(optionalText(body.orientation)?.toUpperCase() ?? "");
  if (orientation) device.orientation = orientation;
  if (!orientation || (process === device.springboard && orientation !== "portrait")) {
    throw new WdaError("unknown error", "Unable To Rotate Device");
  }
}
