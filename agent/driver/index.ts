export type { Caller } from "./connection.js";
export { createWdaDriver, type Driver, type WdaDriverOptions } from "./driver.js";
export type { PhoneFacts } from "./facts.js";
export * as gestures from "./gestures.js";
export type { Point, Rect, Size, SourceNode } from "./page-source.js";
export type { Phone } from "./phone.js";
export { videoPortAt } from "./video.js";
