import { page, text, windowOf } from "./controls.js";
import { type Size, rect } from "./geometry.js";
import { type View, layers } from "./view.js";

export interface Alert {
  title: string;
  message?: string;
  buttons: string[];
  onAnswer?: (button: string) => void;
}

const width = 270;
const buttonHeight = 44;

/** A modal alert. Its backdrop takes every touch that misses the buttons. */
export function alertWindow(alert: Alert, screen: Size, close: () => void): View {
  const textHeight = alert.message ? 112 : 72;
  const height = textHeight + buttonHeight;
  const frame = rect((screen.width - width) / 2, (screen.height - height) / 2, width, height);

  const lines = [alert.title, ...(alert.message ? [alert.message] : [])].map((line, index) =>
    text(line, rect(frame.x + 16, frame.y + 14 + index * 44, width - 32, 44), {
      style: { centered: true, fontSize: index === 0 ? 15 : 12 },
    }),
  );
  const buttonWidth = width / alert.buttons.length;
  const buttons = alert.buttons.map((label, index): View => ({
    type: "Button",
    label,
    rect: rect(frame.x + index * buttonWidth, frame.y + textHeight, buttonWidth, buttonHeight),
    onTap: () => {
      close();
      alert.onAnswer?.(label);
    },
  }));

  const content: View = { type: "Other", rect: frame, children: [...lines, ...buttons] };
  const box: View = { type: "Alert", label: alert.title, rect: frame, children: [content] };
  const backdrop = page(alert.title, screen, [box], {
    layer: layers.alert,
    style: { fill: "#00000055" },
  });
  return windowOf("alert", screen, [backdrop]);
}
