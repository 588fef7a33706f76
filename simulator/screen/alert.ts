import { text, windowOf } from "./controls.js";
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

/** A modal alert. It takes every touch that misses the buttons. */
export function alertWindow(alert: Alert, screen: Size, close: () => void): View {
  // Two buttons lie side by side, and more lie one above another.
  const columns = alert.buttons.length === 2 ? 2 : 1;
  const textHeight = alert.message ? 112 : 72;
  const height = textHeight + (buttonHeight * alert.buttons.length) / columns;
  const frame = rect((screen.width - width) / 2, (screen.height - height) / 2, width, height);

  const lines = [alert.title, ...(alert.message ? [alert.message] : [])].map((line, index) =>
    text(line, rect(frame.x + 16, frame.y + 14 + index * 44, width - 32, 44), {
      style: { centered: true, fontSize: index === 0 ? 15 : 12 },
    }),
  );
  const buttonWidth = width / columns;
  const buttons = alert.buttons.map((label, index): View => ({
    type: "Button",
    label,
    rect: rect(
      frame.x + (index % columns) * buttonWidth,
      frame.y + textHeight + Math.floor(index / columns) * buttonHeight,
      buttonWidth,
      buttonHeight,
    ),
    onTap: () => {
      close();
      alert.onAnswer?.(label);
    },
  }));

  const content: View = { type: "Other", rect: frame, children: [...lines, ...buttons] };
  return windowOf("alert", screen, [
    {
      type: "Alert",
      label: alert.title,
      rect: frame,
      layer: layers.alert,
      isModal: true,
      children: [content],
    },
  ]);
}
