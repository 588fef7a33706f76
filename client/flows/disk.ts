import { existsSync, realpathSync } from "node:fs";
import { readdir, readFile, stat } from "node:fs/promises";
import path from "node:path";
import type { FileSystem } from "../../core/flow/reader/file-system.js";
import { type LoadSuiteOptions, readSuite, type Suite } from "../../core/flow/reader/suite.js";

export const disk: FileSystem = {
  path,
  exists: existsSync,
  realPath: (file) => (existsSync(file) ? realpathSync(file) : file),
  stat,
  read: readFile,
  list: (folder) => readdir(folder, { withFileTypes: true }),
};

/** Reads flow files and folders. Throws one `invalid_argument` with a line for each bad file. */
export function loadSuite(paths: string[], options: LoadSuiteOptions = {}): Promise<Suite> {
  return readSuite(disk, paths, options);
}
