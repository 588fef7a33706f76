import { homedir } from "node:os";
import { join } from "node:path";

/** Where things are kept unless a setting says otherwise. */
export function homePath(name: "server" | "agent" | "logins.json"): string {
  return join(homedir(), ".tapfleet", name);
}
