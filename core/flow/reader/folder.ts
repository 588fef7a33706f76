import { basename } from "pathe";
import picomatch from "picomatch";
import { invalid } from "../../error.js";
import { type FolderConfig, readConfig } from "./config.js";
import type { FileSystem } from "./file-system.js";
import { describeFileError } from "./suite-file.js";
import type { Workspace } from "./workspace.js";

const configNames = ["config.yaml", "config.yml"];
const foldersLeftOut = [".git", "node_modules"];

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
  const location = workspace.pathOf(folder) || basename(folder);
  const list = (recursive: boolean): Promise<string[]> =>
    listYamlFiles(files, folder, recursive).catch((error: unknown) => {
      throw invalid(location, `the folder, or one in it, ${describeFileError(error)}.`);
    });
  const pathOf = (name: string): string => workspace.pathOf(files.path.join(folder, name));

  const topLevel = await list(false);
  const configName = configNames.find((name) => topLevel.includes(name));
  const config = readConfig(configName ? await workspace.readYaml(pathOf(configName)) : []);

  const include = config.patterns.filter((pattern) => /^[^!]/.test(pattern));
  const ignore = config.patterns.filter((pattern) => /^!./.test(pattern));
  const isPicked = picomatch(include, { dot: true, ignore: ignore.map((text) => text.slice(1)) });
  const reachesDown = include.some((pattern) => /\/|\*\*/.test(pattern));
  const names = (reachesDown ? await list(true) : topLevel).filter(
    (name) => isPicked(name) && !isConfigPath(name),
  );
  if (names.length === 0) {
    throw invalid(
      configName ? pathOf(configName) : location,
      `no flow file matches ${include.join(", ")}. To include subfolders, put flows: ["**"] in config.yaml.`,
    );
  }
  return { config, paths: names.sort().map(pathOf) };
}

async function listYamlFiles(
  files: FileSystem,
  folder: string,
  recursive: boolean,
): Promise<string[]> {
  const names: string[] = [];
  for (const entry of await files.list(folder)) {
    if (!entry.isDirectory()) {
      // macOS leaves a binary "._name" beside each file on other file systems.
      if (/\.ya?ml$/i.test(entry.name) && !entry.name.startsWith("._")) names.push(entry.name);
    } else if (recursive && !foldersLeftOut.includes(entry.name)) {
      for (const name of await listYamlFiles(files, files.path.join(folder, entry.name), true)) {
        names.push(`${entry.name}/${name}`);
      }
    }
  }
  return names;
}
