import { type Duration, durationFromMs } from "@bufbuild/protobuf/wkt";
import type { Command } from "commander";
import { parseDurationMs } from "../core/duration.js";
import { invalid } from "../core/error.js";
import { selectorKeys } from "../core/names.js";
import type { SelectorFields } from "../core/selector.js";
import type { Setting, SettingSource } from "../core/settings.js";

/** Adds a flag for each of these settings. */
export function addSettings(command: Command, settings: Setting[]): Command {
  for (const { flag, help, env, fallback } of settings) {
    const isPlain = fallback === undefined || fallback === "false" || fallback === "[]";
    command.option(flag, `${help} (${env}${isPlain ? "" : `; default: ${fallback}`})`);
  }
  return command;
}

/** What was given for a command's settings, on the command line and in the environment. */
export function settingSource(command: Command): SettingSource {
  const given = command.options.flatMap((option) => {
    const value = command.getOptionValue(option.attributeName()) as unknown;
    return typeof value === "string" || value === true ? [[option.long, String(value)]] : [];
  });
  return { env: process.env, flags: Object.fromEntries(given) as Record<string, string> };
}

/** For a flag that can be repeated. */
export function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

/** For a flag that an unset shell variable must not turn into "any" or "none". */
export function nonEmpty(flag: string): (text: string) => string {
  return (text) => {
    if (text.trim() === "") throw invalid(flag, "is empty; give it a value, or leave it out");
    return text;
  };
}

export function wholeNumber(flag: string): (text: string) => number {
  return (text) => {
    if (!/^-?\d{1,9}$/.test(text.trim())) throw invalid(flag, `"${text}" is not a whole number`);
    return Number(text);
  };
}

export function durationOf(flag: string): (text: string) => Duration {
  return (text) => durationFromMs(parseDurationMs(flag, text));
}

/** Reads repeated `KEY=VALUE` flags. An error never repeats a value, which may be a password. */
export function parsePairs(flag: string, pairs: string[] = []): Record<string, string> {
  const parsed = new Map<string, string>();
  for (const pair of pairs) {
    const [, key, value = ""] = /^([^=]+)=(.*)$/s.exec(pair) ?? [];
    if (!key) throw invalid(flag, "takes KEY=VALUE");
    if (parsed.has(key) && parsed.get(key) !== value)
      throw invalid(flag, `${key} is given twice, with different values`);
    parsed.set(key, value);
  }
  return Object.fromEntries(parsed);
}

export const selectHelp = `only devices that match; KEY is ${selectorKeys.join(", ")} or a label`;

/** Reads `--select KEY=VALUE` flags. `ios>=17` is taken for `ios=>=17`. */
export function parseSelector(terms: string[] = []): SelectorFields {
  const pairs = parsePairs(
    "--select",
    terms.map((term) => term.replace(/^ios\s*(?=[<>])/, "ios=")),
  );
  const empty = selectorKeys.find((key) => pairs[key]?.trim() === "");
  // An unset shell variable would otherwise send the flow to any phone.
  if (empty) throw invalid("--select", `${empty} is empty`);
  const { device = "", host = "", site = "", model = "", ios = "", ...labels } = pairs;
  return { device, host, site, model, ios, labels };
}
