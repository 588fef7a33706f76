import type { Command } from "commander";
import { invalid } from "../../core/error.js";
import { collect, parsePairs } from "../options.js";

export interface VariableOptions {
  env?: string[];
  secret?: string[];
}

export type Values = Record<"variables" | "secrets", Record<string, string>>;

export function addVariableOptions(command: Command): Command {
  return command
    .option(
      "-e, --env <KEY=VALUE>",
      "a variable; each MAESTRO_* that a flow names is read from the shell",
      collect,
    )
    .option("--secret <KEY>", "a variable to read from the environment, mask and erase", collect);
}

export function readVariables({ env, secret: names = [] }: VariableOptions): Values {
  const secrets = Object.fromEntries(names.map((name) => [name, readSecret(name)]));
  return { variables: parsePairs("-e", env), secrets };
}

/** Adds the shell's value for each of these names that was not given. No other is read. */
export function withShellVariables({ variables, secrets }: Values, names: string[]): Values {
  const fromShell = names.flatMap((name) => {
    // For a rerun the names come from the server, which may not ask for just any variable.
    const value = name.startsWith("MAESTRO_") ? process.env[name] : undefined;
    return value && !Object.hasOwn(secrets, name) ? [[name, value] as const] : [];
  });
  return { variables: { ...Object.fromEntries(fromShell), ...variables }, secrets };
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
