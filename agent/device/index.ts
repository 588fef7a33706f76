export { coversOf } from "./covers.js";
export type * from "./driver.js";
export * from "./geometry.js";
export { compareTrees } from "./motion.js";
export * from "./node.js";
export type * from "./phone.js";
export { declaredSize } from "./png.js";
export { Approach, type Reach } from "./reach.js";
export * from "./screen.js";
