import type { Command } from "commander";
import { serveMcp } from "../../client/mcp/server.js";
import { parseDurationMs } from "../../core/duration.js";
import { invalid } from "../../core/error.js";
import { defineAction } from "../calls.js";
import { stopSignals } from "../signals.js";

export function define(mcp: Command): void {
  mcp
    .option(
      "--idle-timeout <duration>",
      "release the phone when no tool has used it for this long",
      "5m",
    )
    .option("--grace <duration>", "how long the phone stays held if this process is killed", "25s");
  defineAction<{ idleTimeout: string; grace: string }>(mcp, (client, given) => {
    const idleTimeoutMs = parseDurationMs("--idle-timeout", given.idleTimeout);
    const graceMs = parseDurationMs("--grace", given.grace);
    if (graceMs < 1000) throw invalid("--grace", "must be at least 1s");
    return serveMcp(client, { idleTimeoutMs, graceMs }, stopSignals().first);
  });
}
