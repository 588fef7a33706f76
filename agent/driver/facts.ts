import { z } from "zod";
import { valueOf, type WdaReply } from "./connection.js";
import type { RouteName } from "./routes.js";

// In the order of the numbers that iOS gives them.
const batteryStates = ["unknown", "unplugged", "charging", "full"] as const;
const thermalStates = ["nominal", "fair", "serious", "critical"] as const;

export interface PhoneFacts {
  model: string;
  iosVersion: string;
  /** In points, and pixels to the point. */
  screen: { width: number; height: number; scale: number };
  /** From 0 to 1. */
  batteryLevel: number | undefined;
  batteryState: "unknown" | "unplugged" | "charging" | "full";
  thermalState: "unknown" | "nominal" | "fair" | "serious" | "critical";
  locked: boolean;
}

export const sizeShape = z.object({ width: z.number(), height: z.number() });

const statusShape = z.object({ os: z.object({ version: z.string() }) });
const screenShape = z.object({ scale: z.number(), screenSize: sizeShape.optional() });
const batteryShape = z.object({ level: z.number(), state: z.number() });
const infoShape = z.object({
  model: z.string(),
  uuid: z.string().nullish(),
  thermalState: z.number().optional(),
});

type Ask = (route: RouteName) => Promise<WdaReply>;

export async function readVendorId(ask: Ask): Promise<string | undefined> {
  const { uuid } = valueOf(await ask("deviceInfo"), infoShape);
  return uuid && !/^(unknown|[0-]+)$/.test(uuid) ? uuid : undefined;
}

export async function readFacts(ask: Ask): Promise<PhoneFacts> {
  const locked = valueOf(await ask("locked"), z.boolean());
  const status = valueOf(await ask("status"), statusShape);
  const info = valueOf(await ask("deviceInfo"), infoShape);
  const battery = valueOf(await ask("battery"), batteryShape);
  const { scale, screenSize } = valueOf(await ask("screen"), screenShape);
  // WDA before 8.4 leaves the size out.
  const size = screenSize ?? valueOf(await ask("windowSize"), sizeShape);
  return {
    model: info.model,
    iosVersion: status.os.version,
    screen: { ...size, scale },
    batteryLevel: battery.level >= 0 ? battery.level : undefined,
    batteryState: batteryStates[battery.state] ?? "unknown",
    thermalState: thermalStates[info.thermalState ?? -1] ?? "unknown",
    locked,
  };
}
