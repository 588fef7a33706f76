import { checkLine } from "../../core/names.js";
import type { DeviceFacts, Vitals } from "../../gen/tapfleet/v1/fleet_pb.js";
import type { DeviceRow, Json } from "../storage/rows.js";

// The JSON columns of a device.

export type Facts = Omit<DeviceFacts, "$typeName" | "$unknown">;
export type StoredVitals = Partial<Omit<Vitals, "$typeName" | "$unknown">>;
export type Labels = Record<string, string>;

export const noFacts = checkFacts({
  model: "",
  iosVersion: "",
  screenWidth: 0,
  screenHeight: 0,
  screenScale: 0,
});

export function checkFacts(facts: Facts): Json {
  return JSON.stringify({
    model: checkLine("facts.model", facts.model),
    iosVersion: checkLine("facts.ios_version", facts.iosVersion),
    screenWidth: facts.screenWidth,
    screenHeight: facts.screenHeight,
    screenScale: Number.isFinite(facts.screenScale) ? facts.screenScale : 0,
  } satisfies Facts);
}

export function storeVitals(vitals: Vitals | undefined): Json {
  const { batteryPercent, batteryState, thermalState } = vitals ?? {};
  return JSON.stringify({ batteryPercent, batteryState, thermalState } satisfies StoredVitals);
}

/** Lays the changes that were made on the server over the agent's labels. */
export function combineLabels(device: DeviceRow): DeviceRow {
  const changes = JSON.parse(device.label_changes) as Record<string, string | null>;
  const combined = Object.entries({ ...(JSON.parse(device.agent_labels) as Labels), ...changes });
  const labels = Object.fromEntries(combined.filter(([, value]) => value !== null));
  return { ...device, labels: JSON.stringify(labels) };
}

/** The old or new state in a `device.updated` event. */
export function describeDevice(device: DeviceRow): string {
  const { model, iosVersion } = JSON.parse(device.facts) as Facts;
  const labels = JSON.parse(device.labels) as Labels;
  return JSON.stringify({
    name: device.name,
    model,
    iosVersion,
    labels,
    maintenance: device.maintenance === 1,
  });
}
