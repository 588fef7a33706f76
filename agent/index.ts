export { type AgentOptions, runAgent } from "./agent.js";
export { readAgentSettings } from "./settings.js";
export { addDevice } from "./state/devices.js";
