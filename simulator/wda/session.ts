import { randomUUID } from "node:crypto";
import { keepRecent } from "../bounded.js";
import type { AppProcess } from "../device/app-process.js";
import type { Element } from "../screen/snapshot.js";
import { WdaError } from "./error.js";

export interface CachedElement {
  process: AppProcess;
  identity: string;
  description: string;
}

/** The app that a session was created for. */
export interface TestedApp {
  bundleId: string;
  terminatesWithSession: boolean;
  /** False once the client has ended it on purpose, so that its absence is no crash. */
  isExpectedToRun: boolean;
}

const elementCacheSize = 1024;

export class Session {
  readonly id = randomUUID().toUpperCase();
  /** Least recently used first. */
  readonly #elements = new Map<string, CachedElement>();

  constructor(readonly testedApp?: TestedApp) {}

  /** Returns the id by which the client may name the element from now on. */
  cacheElement(process: AppProcess, { identity, view }: Element): string {
    const id = process.elementId(identity);
    const name = view.id ?? view.label;
    const description = name ? `"${name}" ${view.type}` : view.type;
    keepRecent(this.#elements, elementCacheSize, id, { process, identity, description });
    return id;
  }

  cachedElement(id: string): CachedElement {
    const cached = this.#elements.get(id);
    if (!cached) {
      throw new WdaError(
        "stale element reference",
        `The element identified by "${id}" is either not present or it has expired from the internal cache. Try to find it again`,
      );
    }
    keepRecent(this.#elements, elementCacheSize, id, cached);
    return cached;
  }
}
