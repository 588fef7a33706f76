export { adminTokenFile } from "./access/admin-key.js";
export { type Server, type ServerOptions, startServer } from "./server.js";
export { readServerSettings, type Settings } from "./settings.js";
