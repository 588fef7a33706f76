export { type DoctorOptions, examine } from "./doctor.js";
export { checkReportPath, writeReport } from "./report/report-file.js";
export { reportOf } from "./report/report.js";
export { tablesOf } from "./tables.js";
