export { adminTokenFile } from "./access/admin-key.js";
export { startServer } from "./server.js";
export { readServerSettings } from "./settings.js";
