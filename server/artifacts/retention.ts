import { type Database, serverOrigin } from "../storage/database.js";
import type { ArtifactStore } from "./store.js";

const batchSize = 500;

/** The bytes go first: a row that outlives a crash is pruned again, but a file would stay for ever. */
export async function pruneArtifacts(database: Database, store: ArtifactStore): Promise<void> {
  for (;;) {
    const db = database.read();
    const ids = await db
      .from("artifacts")
      .where("expires_at", "<", db.nowMs)
      .limit(batchSize)
      .pluck("id");
    if (ids.length === 0) return;
    for (const id of ids) await store.remove(id);
    await database.write(serverOrigin("server"), (tx) =>
      tx.from("artifacts").whereIn("id", ids).delete(),
    );
  }
}
