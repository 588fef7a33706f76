import { createReadStream } from "node:fs";
import { readdir, rm, stat } from "node:fs/promises";
import { join } from "node:path";
import { writeDurably } from "../../core/files/durable-file.js";
import { limits } from "../../core/limits.js";
import type { Settings } from "../settings.js";

export interface Stored {
  id: string;
  modifiedAtMs: number;
}

/**
 * Holds artifacts' bytes by id. What is known about them is in the database. An id of the form
 * `group/name` is kept apart from the rest, so that a small group is quick to list.
 */
export interface ArtifactStore {
  /** For messages. It holds no secret. */
  location: string;
  /** Stores all of it durably or, if `chunks` throws, none of it. */
  write(id: string, chunks: AsyncIterable<Uint8Array>): Promise<void>;
  read(id: string): AsyncIterable<Uint8Array>;
  remove(id: string): Promise<void>;
  /** Gives one group, or all that is in no group, a page at a time. */
  list(group?: string): AsyncIterable<Stored[]>;
}

export async function openStore({ s3, artifactDir }: Settings): Promise<ArtifactStore> {
  return s3 ? (await import("./s3-store.js")).createS3Store(s3) : createFolderStore(artifactDir);
}

function createFolderStore(folder: string): ArtifactStore {
  // An id ends in random digits, which spread the files evenly over subfolders. What a crash left
  // half written has a suffix after them.
  const pathOf = (id: string): string =>
    join(folder, id.includes("/") ? "" : id.replace(/\..*/, "").slice(-2), id);
  const describe = async (id: string): Promise<Stored> => ({
    id,
    modifiedAtMs: (await stat(pathOf(id)).catch(unlessMissing))?.mtimeMs ?? Date.now(),
  });
  const namesIn = async (subfolder: string): Promise<string[]> =>
    (await readdir(join(folder, subfolder)).catch(unlessMissing)) ?? [];

  return {
    location: folder,
    write: (id, chunks) => writeDurably(pathOf(id), chunks),
    read: (id) => createReadStream(pathOf(id), { highWaterMark: limits.chunkBytes }),
    remove: (id) => rm(pathOf(id), { force: true }),
    async *list(group) {
      const subfolders = group ? [group] : (await namesIn("")).filter((name) => name.length === 2);
      for (const subfolder of subfolders) {
        const page: Stored[] = [];
        for (const name of await namesIn(subfolder))
          page.push(await describe(group ? `${group}/${name}` : name));
        yield page;
      }
    },
  };
}

function unlessMissing(error: NodeJS.ErrnoException): undefined {
  if (error.code !== "ENOENT") throw error;
  return undefined;
}
