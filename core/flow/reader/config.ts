import type { YamlValue } from "./yaml-value.js";

const configKeys = ["flows", "includeTags", "excludeTags", "executionOrder"];

/** Keys of Maestro's that say nothing about which flows run. */
const otherMaestroKeys = [
  "baselineBranch",
  "disableRetries",
  "local",
  "notifications",
  "platform",
  "testOutputDir",
];

/** A folder's `config.yaml`. */
export interface FolderConfig {
  /** Empty if it has no `flows`. */
  patterns: YamlValue[];
  includeTags: YamlValue[];
  excludeTags: string[];
  flowsOrder: YamlValue[];
  continueOnFailure: boolean;
}

export function readConfig([document, extra]: YamlValue[]): FolderConfig {
  if (extra) throw extra.problem('a config is one document. Remove the "---" above this.');
  const fields = document?.openFields(configKeys);
  const order = fields?.get("executionOrder")?.fields(["flowsOrder", "continueOnFailure"]);
  const flows = fields?.get("flows");
  const patterns = flows?.items() ?? [];
  if (flows && flows.kind !== "empty" && patterns.every((item) => /^(!|$)/.test(item.text()))) {
    throw flows.problem('flows has no pattern that includes anything. Add one, such as "*".');
  }
  return {
    patterns,
    includeTags: fields?.get("includeTags")?.items() ?? [],
    excludeTags: fields?.get("excludeTags")?.texts() ?? [],
    flowsOrder: order?.get("flowsOrder")?.list() ?? [],
    continueOnFailure: order?.get("continueOnFailure")?.flag() ?? true,
  };
}

/** Suites keep spare configs, such as `config-ci.yaml`, among their flows. */
export function isConfig([document, extra]: YamlValue[]): boolean {
  if (document?.kind !== "map" || extra) return false;
  const known = [...configKeys, ...otherMaestroKeys];
  return document.entries().every((entry) => known.includes(entry.name));
}
