export { PageSourceError } from "./apps/replay.js";
export { profiles } from "./device/profiles.js";
export { type Latency, type LatencyName, latencyModels } from "./latency.js";
export {
  type SimulatedPhone,
  type SimulatedPhoneOptions,
  startSimulatedPhone,
} from "./simulated-phone.js";
export type { Cable, CableOptions } from "./usb/cable.js";
export { type SimulatedUsbmuxd, startSimulatedUsbmuxd } from "./usb/usbmuxd.js";
