export type { LabTiming } from "./apps/lab.js";
export { PageSourceError } from "./apps/replay.js";
export { type ModelName, profiles } from "./device/profiles.js";
export type { Swipe, Tap, TouchedElement } from "./device/touch.js";
export type { Faults, Hold, Recover } from "./faults/faults.js";
export { type CallKind, type Latency, type LatencyName, latencyModels } from "./latency.js";
export type { PhoneState } from "./phone-state.js";
export type { ReceivedRequest, RequestMatcher } from "./request-log.js";
export {
  type SimulatedPhone,
  type SimulatedPhoneOptions,
  startSimulatedPhone,
} from "./simulated-phone.js";
export type { Cable, CableOptions } from "./usb/cable.js";
export { type SimulatedUsbmuxd, startSimulatedUsbmuxd } from "./usb/usbmuxd.js";
export type { MjpegCounts } from "./wda/mjpeg-server.js";
export type { WdaVersion } from "./wda/runner.js";
