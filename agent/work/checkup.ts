import { create } from "@bufbuild/protobuf";
import { enumValue } from "../../core/enum-names.js";
import { messageOf } from "../../core/error.js";
import {
  BatteryStateSchema,
  type DeviceFacts,
  DeviceFactsSchema,
  Health,
  ThermalStateSchema,
  type Vitals,
  VitalsSchema,
} from "../../gen/tapfleet/v1/fleet_pb.js";
import type { Driver, PhoneFacts } from "../driver/index.js";

/** What the last look at a phone found. */
export interface Checkup {
  health: Health;
  reason: string;
  facts?: DeviceFacts;
  vitals?: Vitals;
}

export const notCheckedYet: Checkup = { health: Health.WARNING, reason: "not probed yet" };

/** The first that applies gives the health. An error takes the phone out of dispatch. */
const findings: [applies: (phone: PhoneFacts) => boolean, health: Health, reason: string][] = [
  [
    (phone) => phone.thermalState === "critical",
    Health.ERROR,
    "too hot; it gets no work until it has cooled",
  ],
  [(phone) => phone.locked, Health.WARNING, "the screen is locked"],
  [(phone) => phone.thermalState === "serious", Health.WARNING, "hot, so iOS is slowing it down"],
  [
    (phone) => phone.batteryState === "unplugged" && (phone.batteryLevel ?? 1) < 0.2,
    Health.WARNING,
    "the battery is low and not charging",
  ],
];

/**
 * Probes WDA's main queue, then reads the phone's state. `claimPhone` gets the phone's own id before
 * any WDA session is made, and gives the name under which this host already drives it, if it does.
 */
export async function checkPhone(
  driver: Driver,
  before: Checkup,
  claimPhone: (vendorId: string | undefined) => string | undefined,
  signal: AbortSignal,
): Promise<Checkup> {
  try {
    await driver.probe(signal);
    const phone = await driver.inspect(signal);
    const twin = claimPhone(phone.vendorId);
    if (twin)
      return {
        health: Health.ERROR,
        reason: `this is the same phone as "${twin}"; remove one of the two`,
      };
    const [, health = Health.HEALTHY, reason = ""] =
      findings.find(([applies]) => applies(phone)) ?? [];
    return { health, reason, facts: factsOf(phone), vitals: vitalsOf(phone) };
  } catch (error) {
    return { ...before, health: Health.ERROR, reason: messageOf(error) };
  }
}

function factsOf({ model, iosVersion, screen }: PhoneFacts): DeviceFacts {
  // The screen is given upright, whichever way the phone is turned just now.
  const screenWidth = Math.round(Math.min(screen.width, screen.height));
  const screenHeight = Math.round(Math.max(screen.width, screen.height));
  return create(DeviceFactsSchema, {
    model,
    iosVersion,
    screenWidth,
    screenHeight,
    screenScale: screen.scale,
  });
}

function vitalsOf(phone: PhoneFacts): Vitals {
  return create(VitalsSchema, {
    batteryPercent:
      phone.batteryLevel === undefined ? undefined : Math.round(phone.batteryLevel * 100),
    batteryState: enumValue(BatteryStateSchema, phone.batteryState),
    thermalState: enumValue(ThermalStateSchema, phone.thermalState),
  });
}
