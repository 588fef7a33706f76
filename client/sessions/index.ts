export type { Move, Point, Target } from "../../core/recording/moves.js";
export { type AcquireOptions, acquirePhone, PhoneSession, withPhone } from "./phone-session.js";
export { screenLines } from "./screen-text.js";
