export { checkSkips, listRequiredSkips } from "./missing-skips.js";
export { loadSuite, type LoadSuiteOptions, type Suite } from "./suite.js";
