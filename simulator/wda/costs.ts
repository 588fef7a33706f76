import type { Snapshot } from "../screen/snapshot.js";
import type { CallKind } from "../time/latency.js";
import type { Timing } from "../time/timing.js";

type Rows = Partial<Record<CallKind, keyof Timing>>;

/** These calls take effect once their cost is paid. */
export const paidBefore: Rows = {
  session: "sessionMs",
  button: "actionsMs",
  launch: "launchMs",
  terminate: "terminateMs",
};

/** These report the phone as it was when they began. The other kinds work out their own cost. */
export const paidAfter: Rows = {
  status: "statusMs",
  simple: "simpleMs",
  inspect: "attributeMs",
  window: "windowSizeMs",
  activeApp: "appStateMs",
  appState: "appStateMs",
  alert: "alertMs",
  screenshot: "screenshotMs",
};

export function snapshotCostMs({ nodeCount }: Snapshot, timing: Timing): number {
  return timing.snapshotMs + timing.snapshotPerNodeMs * nodeCount;
}

/** The cost of the costly attributes that have been computed in a snapshot so far. */
export function attributeCostMs({ computed }: Snapshot, timing: Timing): number {
  const count = computed.visible.size + computed.accessible.size + computed.hittable.size;
  return timing.costlyAttributeMs * count;
}
