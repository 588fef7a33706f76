/** Signals for the first and the second SIGTERM or Ctrl-C. A third ends the process outright. */
export function stopSignals(): { first: AbortSignal; second: AbortSignal } {
  const first = new AbortController();
  const second = new AbortController();
  const onSignal = (): void => {
    if (!first.signal.aborted) return first.abort();
    process.off("SIGINT", onSignal).off("SIGTERM", onSignal);
    second.abort();
  };
  process.on("SIGINT", onSignal).on("SIGTERM", onSignal);
  return { first: first.signal, second: second.signal };
}

export function whenAborted(signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    if (signal.aborted) resolve();
    signal.addEventListener("abort", () => resolve());
  });
}
