import { useEffect, useEffectEvent, useState, useSyncExternalStore } from "react";
import { backoffMs } from "../../core/backoff.js";
import { pause } from "../../core/wakeup.js";

/**
 * Over HTTP/1.1, which is all that a browser speaks without TLS, every tab shares six connections.
 * Streams may take four, so that calls always get through.
 */
const slots = location.protocol === "https:" ? undefined : ["a", "b", "c", "d"];
const retry = { minMs: 500, maxMs: 3000 };
const crowded = new Error("Four other windows are live. Hide or close one, and this one goes on.");

type Follow = (signal: AbortSignal, onOpen: () => void) => Promise<void>;

/**
 * Keeps `follow` running while the tab is visible, and starts it again when it throws or `key`
 * changes. Gives what is wrong, until `follow` says that it is open again.
 */
export function useStream(key: string, follow: Follow): unknown {
  const isVisible = useSyncExternalStore(onVisibilityChange, () => !document.hidden);
  const [error, setError] = useState<unknown>();
  const start = useEffectEvent(follow);

  useEffect(() => {
    if (!isVisible) return undefined;
    const stop = new AbortController();
    const { signal } = stop;
    void (async () => {
      for (let failures = 1; !signal.aborted; failures++) {
        const onOpen = (): void => {
          failures = 1;
          setError(undefined);
        };
        try {
          return await inSlot(() => start(signal, onOpen));
        } catch (cause) {
          // A slot that a page has just left takes a moment to come free.
          if (!signal.aborted && (cause !== crowded || failures > 2)) setError(cause);
        }
        await pause(retry.minMs / 2 + backoffMs(retry, failures), signal);
      }
    })();
    return () => stop.abort();
  }, [key, isVisible]);
  return error;
}

async function inSlot(work: () => Promise<void>): Promise<void> {
  if (!slots) return work();
  for (const slot of slots) {
    const ran = await navigator.locks.request(
      `stream ${slot}`,
      { ifAvailable: true },
      async (lock) => {
        if (lock) await work();
        return lock !== null;
      },
    );
    if (ran) return;
  }
  throw crowded;
}

function onVisibilityChange(notify: () => void): () => void {
  document.addEventListener("visibilitychange", notify);
  return () => document.removeEventListener("visibilitychange", notify);
}
