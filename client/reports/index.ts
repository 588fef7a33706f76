export { htmlReport, type HtmlReportOptions } from "./html.js";
export { junitReport } from "./junit.js";
