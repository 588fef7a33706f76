import { centerOf } from "../screen/geometry.js";
import { type Element, flatten, lineage } from "../screen/snapshot.js";
import type { Device } from "./device.js";
import { topProcess, treeOf } from "./display.js";
import { tapStroke, touch } from "./touch.js";

export interface OpenAlert {
  /** The title and the message, a line each. */
  text: string;
  buttons: Element[];
  isSheet: boolean;
}

/** The alert on screen, read from the tree as WDA reads it: SpringBoard's first, then the app's. */
export function findAlert(device: Device): OpenAlert | undefined {
  const tree = treeOf(device, topProcess(device));
  const alert = flatten(tree).find(({ view }) => view.type === "Alert" || view.type === "Sheet");
  if (!alert) return undefined;

  const isButton = ({ view }: Element): boolean => view.type === "Button";
  const parts = flatten(alert);
  const lines = parts.filter(
    (part) => part.view.type === "StaticText" && !lineage(part).some(isButton),
  );
  return {
    text: lines.map(({ view }) => view.label).join("\n"),
    buttons: parts.filter(isButton),
    isSheet: alert.view.type === "Sheet",
  };
}

/** WDA goes by position alone, whatever the buttons say. */
export function defaultButton(alert: OpenAlert, action: "accept" | "dismiss"): Element | undefined {
  return alert.buttons.at((action === "accept") === alert.isSheet ? 0 : -1);
}

export function pressAlertButton(device: Device, button: Element): void {
  touch(device, [tapStroke(centerOf(button.view.rect))]);
}
