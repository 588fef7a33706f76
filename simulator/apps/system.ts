import { page, text, windowOf } from "../screen/controls.js";
import { rect } from "../screen/geometry.js";
import type { View } from "../screen/view.js";
import type { App, Stage } from "./app.js";

export const springboardId = "com.apple.springboard";
export const runnerId = "com.facebook.WebDriverAgentRunner.xctrunner";

/** The home screen, and the lock screen that replaces it. */
export function createSpringboard(apps: App[], isLocked: () => boolean): App {
  return {
    bundleId: springboardId,
    name: " ",
    render: (stage) => {
      const content = isLocked() ? lockScreen(stage) : homeScreen(stage, apps);
      return [windowOf("main", stage.size, [{ ...content, style: { fill: "#dce7f5" } }])];
    },
  };
}

function homeScreen({ size, top, openApp }: Stage, apps: App[]): View {
  const pitch = (size.width - 24) / 4;
  const icons = apps.map((app, index): View => {
    const x = 12 + (index % 4) * pitch + (pitch - 68) / 2;
    return {
      type: "Icon",
      id: app.name,
      label: app.name,
      rect: rect(x, top + 24 + Math.floor(index / 4) * 100, 68, 84),
      onTap: () => openApp(app.bundleId),
    };
  });
  return page("home", size, icons, { id: "Home screen icons" });
}

function lockScreen({ size, top }: Stage): View {
  return page("lock", size, [
    text("Locked", rect(0, top + 80, size.width, 48), { style: { fontSize: 34, centered: true } }),
  ]);
}

/** WDA's own app. A client brings it to the front to reach the pasteboard. */
export const runnerApp: App = {
  bundleId: runnerId,
  name: "WebDriverAgentRunner-Runner",
  render: ({ size }) => [windowOf("main", size, [])],
};
