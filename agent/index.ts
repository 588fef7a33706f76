export { type AgentOptions, runAgent } from "./agent.js";
export { type AgentSettings, readAgentSettings } from "./settings.js";
export { addDevice } from "./state/devices.js";
