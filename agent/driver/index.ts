export { createWdaDriver, type Driver, type WdaDriverOptions } from "./driver.js";
export type { PhoneFacts } from "./facts.js";
export * as gestures from "./gestures.js";
export type { Point, Rect, Size, SourceNode } from "./page-source.js";
export type { Phone } from "./phone.js";
export { type ConnectVideo, videoPortAt } from "./video.js";
