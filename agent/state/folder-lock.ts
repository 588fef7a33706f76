import { join } from "node:path";
import { TapfleetError } from "../../core/error.js";
import { type FileLock, tryFileLock } from "../../core/files/file-lock.js";
import type { AgentSettings } from "../settings.js";

/** Held by whatever acts as the host: a running agent, or a command that replaces its identity. */
export async function lockStateFolder({ stateDir }: AgentSettings): Promise<FileLock> {
  const lock = await tryFileLock(join(stateDir, "agent.lock"));
  if (lock) return lock;
  throw new TapfleetError(
    "failed_precondition",
    `an agent is already running on ${stateDir}; stop it, or give this one its own --state-dir`,
  );
}
