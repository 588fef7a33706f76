import type { Logger } from "pino";
import { messageOf } from "../core/error.js";
import { pause } from "../core/wakeup.js";
import { pruneThrottles } from "./access/throttle.js";
import { pruneArtifacts } from "./artifacts/retention.js";
import type { ArtifactStore } from "./artifacts/store.js";
import { expireLeases, expireQueue } from "./dispatch/expiry.js";
import { placeEvents } from "./events/place.js";
import { pruneIdempotencyKeys } from "./rpc/idempotency.js";
import { type Database, serverOrigin } from "./storage/database.js";

/** Something that every server does over and over. None needs a leader. */
export interface Chore {
  name: string;
  everyMs: number;
  run(): Promise<unknown>;
}

export function storageChores(database: Database, artifacts: ArtifactStore): Chore[] {
  const { pollMs } = database.settings;
  return [
    {
      name: "expiry",
      everyMs: pollMs,
      async run() {
        await database.syncClock();
        await expireLeases(database);
        await expireQueue(database);
      },
    },
    { name: "placing events", everyMs: pollMs, run: () => placeEvents(database) },
    {
      name: "pruning",
      everyMs: 60 * pollMs,
      async run() {
        await pruneArtifacts(database, artifacts);
        await database.write(serverOrigin("server"), async (tx) => {
          await pruneIdempotencyKeys(tx);
          await pruneThrottles(tx);
        });
      },
    },
  ];
}

export async function repeat(chore: Chore, log: Logger, signal: AbortSignal): Promise<void> {
  for (;;) {
    await pause(chore.everyMs, signal);
    if (signal.aborted) return;
    try {
      await chore.run();
    } catch (error) {
      log.error(
        { chore: chore.name, cause: messageOf(error) },
        "upkeep failed; it will be tried again",
      );
    }
  }
}
