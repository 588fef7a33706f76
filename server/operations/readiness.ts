import { setTimeout as sleep } from "node:timers/promises";
import type { Database } from "../storage/database.js";
import { isThisVersion } from "../storage/migrate.js";

const answerWithinMs = 2000;
const databaseSilent = "the database does not answer";

/** Whether this server should be sent calls. */
export class Readiness {
  isStopping = false;
  readonly #database: Database;
  #dispatchedAt = performance.now();
  /** Shared by all who ask meanwhile, so that probes cannot use up the database's connections. */
  #asking: Promise<string | undefined> | undefined;

  constructor(database: Database) {
    this.#database = database;
  }

  noteDispatch(): void {
    this.#dispatchedAt = performance.now();
  }

  /** Gives nothing if it is ready. */
  async problem(): Promise<string | undefined> {
    if (this.isStopping) return "shutting down";
    this.#asking ??= this.#askDatabase().finally(() => (this.#asking = undefined));
    const problem = await this.#asking;
    const stalledAfterMs = Math.max(3 * this.#database.settings.pollMs, 10_000);
    const isStalled = performance.now() - this.#dispatchedAt > stalledAfterMs;
    return problem ?? (isStalled ? "the dispatcher has stalled" : undefined);
  }

  #askDatabase(): Promise<string | undefined> {
    const asked = this.#database
      .read()
      .raw<{ name: string }>("select name from knex_migrations order by id")
      .then(
        (rows) =>
          isThisVersion(rows.map((row) => row.name))
            ? undefined
            : "the database's schema is not this version's",
        () => databaseSilent,
      );
    return Promise.race([asked, sleep(answerWithinMs, databaseSilent, { ref: false })]);
  }
}
