export { htmlReport } from "./html.js";
export { junitReport } from "./junit.js";
