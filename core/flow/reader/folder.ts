import { basename } from "pathe";
import { invalid } from "../../error.js";
import { quote } from "../excerpt.js";
import { type FolderConfig, readConfig } from "./config.js";
import { FilePattern } from "./file-pattern.js";
import { findYamlFiles } from "./file-search.js";
import type { FileSystem } from "./file-system.js";
import { ProblemList } from "./problem-list.js";
import type { Workspace } from "./workspace.js";
import type { YamlValue } from "./yaml-value.js";

const configNames = ["config.yaml", "config.yml"];

export interface FlowFolder {
  config: FolderConfig;
  /** Paths in the workspace, in name order. */
  paths: string[];
}

export function isConfigPath(path: string): boolean {
  return configNames.includes(basename(path));
}

/** Finds the flows that a folder's config picks: by default, those at its top level. */
export async function readFolder(folder: string, workspace: Workspace): Promise<FlowFolder> {
  const { files } = workspace;
  const topLevel = await findYamlFiles(workspace, new FilePattern(files, folder, "*"), []);
  const [configFile, spare] = topLevel.filter(isConfigPath).map((file) => workspace.pathOf(file));
  if (spare) throw invalid(spare, `${configFile} is this folder's config too. Remove one of them.`);
  const config = readConfig(configFile ? await workspace.readYaml(configFile) : []);

  const hasPatterns = config.patterns.length > 0;
  const found = hasPatterns
    ? await findByPatterns(folder, config.patterns, workspace)
    : topLevel.filter((file) => !isConfigPath(file));
  if (found.length === 0) {
    throw invalid(
      configFile ?? (workspace.pathOf(folder) || basename(folder)),
      hasPatterns
        ? 'the patterns that start with "!" leave out every flow. Remove one of them.'
        : 'no flow file is at the top of the folder. To include subfolders, put flows: ["**"] in config.yaml.',
    );
  }
  const paths = withoutRepeats(files, found).map((file) => workspace.pathOf(file));
  return { config, paths: paths.sort() };
}

/** Each pattern has to find a flow, or a mistyped one would leave flows out of a run that passes. */
async function findByPatterns(
  folder: string,
  items: YamlValue[],
  workspace: Workspace,
): Promise<string[]> {
  const patternOf = (text: string): FilePattern => new FilePattern(workspace.files, folder, text);
  const exclusions = items
    .filter((item) => /^!./.test(item.text()))
    .map((item) => patternOf(item.text().slice(1)));

  const problems = new ProblemList();
  const found: string[] = [];
  for (const item of items.filter((each) => /^[^!]/.test(each.text()))) {
    await problems.collect(async () => {
      const pattern = patternOf(item.text());
      if (pattern.goesUpAfterWildcard) {
        throw item.problem(
          `${quote(item.text())} has ".." after a wildcard or in braces. Give that folder a pattern of its own.`,
        );
      }
      const matches = await findYamlFiles(workspace, pattern, exclusions);
      const flows = matches.filter((file) => !isConfigPath(file));
      if (flows.length === 0) throw item.problem(describeMiss(item.text()));
      found.push(...flows.filter((file) => !exclusions.some((each) => each.matches(file))));
    });
  }
  problems.throwIfAny();
  return found;
}

function describeMiss(pattern: string): string {
  const miss = `no flow file matches ${quote(pattern)}.`;
  if (pattern.includes("\\")) return `${miss} Separate folders with "/".`;
  if (/(\*|\.ya?ml)$/i.test(pattern)) return `${miss} Correct the pattern, or remove it.`;
  return `${miss} For the flows in a folder, write ${quote(pattern.replace(/\/?$/, "/*"))}.`;
}

/** A file that two patterns or two links lead to is taken once, by its own path if that was found. */
function withoutRepeats(files: FileSystem, found: string[]): string[] {
  const { path } = files;
  const byPlace = new Map<string, string>();
  for (const file of found) {
    // A link to a file is a flow of its own, with its own name and its own neighbours.
    const place = path.join(files.realPath(path.dirname(file)), path.basename(file));
    if (file === place || !byPlace.has(place)) byPlace.set(place, file);
  }
  return [...byPlace.values()];
}
