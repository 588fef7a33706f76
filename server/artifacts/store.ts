import { createReadStream } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { writeDurably } from "../../core/files/durable-file.js";
import { limits } from "../../core/limits.js";

/** Holds artifacts' bytes by id. What is known about them is in the database. */
export interface ArtifactStore {
  /** Stores all of it durably or, if `chunks` throws, none of it. */
  write(id: string, chunks: AsyncIterable<Uint8Array>): Promise<void>;
  read(id: string): AsyncIterable<Uint8Array>;
  remove(id: string): Promise<void>;
}

export function createFolderStore(folder: string): ArtifactStore {
  // An id ends in random digits, which spread the files evenly over subfolders.
  const pathOf = (id: string): string => join(folder, id.slice(-2), id);
  return {
    write: (id, chunks) => writeDurably(pathOf(id), chunks),
    read: (id) => createReadStream(pathOf(id), { highWaterMark: limits.chunkBytes }),
    remove: (id) => rm(pathOf(id), { force: true }),
  };
}
