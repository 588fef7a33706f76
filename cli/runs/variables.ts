import type { Command } from "commander";
import { invalid } from "../../core/error.js";
import { collect, parsePairs } from "../options.js";

export interface VariableOptions {
  env?: string[];
  secret?: string[];
}

/** Maestro sets these itself, and takes neither from the shell. */
const reserved = ["MAESTRO_SHARD_ID", "MAESTRO_SHARD_INDEX"];

export function addVariableOptions(command: Command): Command {
  return command
    .option("-e, --env <KEY=VALUE>", "a variable; the shell's MAESTRO_* are sent too", collect)
    .option("--secret <KEY>", "a variable to read from the environment, mask and erase", collect);
}

export function readVariables(
  options: VariableOptions,
): Record<"variables" | "secrets", Record<string, string>> {
  const { secret: names = [] } = options;
  const secrets = Object.fromEntries(names.map((name) => [name, readSecret(name)]));
  const forwarded = Object.entries(process.env).flatMap(([name, value]) =>
    name.startsWith("MAESTRO_") && value && !reserved.includes(name) && !names.includes(name)
      ? [[name, value] as const]
      : [],
  );
  return {
    variables: { ...Object.fromEntries(forwarded), ...parsePairs("-e", options.env) },
    secrets,
  };
}

function readSecret(name: string): string {
  const value = Object.hasOwn(process.env, name) ? process.env[name] : undefined;
  if (value) return value;
  // What does not look like a name may be the value itself, as after `--secret $PASSWORD`.
  if (!/^[A-Z][A-Z_]*\d?$/.test(name) && value === undefined) {
    throw invalid("--secret", "takes the name of an environment variable that is set, not a value");
  }
  const problem = value === undefined ? "is not set" : "is empty";
  throw invalid("--secret", `${name} ${problem} in the environment; export it first`);
}
