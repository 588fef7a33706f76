import { serve } from "./child.js";
import type { Flow } from "./files.js";
import { maestroRunner } from "./maestro-runner.js";
import { measure } from "./measure.js";

// The process that holds maestro-runner, its Appium and its phones in a network namespace.

const methods = { measure: (flows: Flow[]) => measure(maestroRunner, flows) };

export type OfflineHost = typeof methods;

serve(methods);
