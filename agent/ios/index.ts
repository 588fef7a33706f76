export { createWdaDriver, type WdaDriver, type WdaDriverOptions } from "./driver.js";
export { videoPortAt } from "./wda/video.js";
