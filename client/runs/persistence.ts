import { backoffMs } from "../../core/backoff.js";
import { type ErrorCode, TapfleetError } from "../../core/error.js";
import { pause } from "../../core/wakeup.js";

export interface PersistenceOptions {
  /** Ends the calls and the waiting. Without it, an outage is waited out for ever. */
  signal?: AbortSignal;
  /** Each is called once for an outage, however many calls it breaks. */
  onOutage?(error: TapfleetError): void;
  onRecovery?(): void;
}

const backoff = { minMs: 200, maxMs: 5000 };

/** How often in a row a call is repeated. A dying server or proxy can give any of these. */
const repeatsByCode: Partial<Record<ErrorCode, number>> = {
  unavailable: Infinity,
  deadline_exceeded: Infinity,
  canceled: 5,
  internal: 5,
  unknown: 5,
  resource_exhausted: 5,
};

/** Carries calls that are safe to repeat through a restart or an outage of the server. */
export class Persistence {
  readonly signal: AbortSignal;
  readonly #options: PersistenceOptions;
  #isDown = false;

  constructor(options: PersistenceOptions = {}) {
    this.#options = options;
    this.signal = options.signal ?? new AbortController().signal;
  }

  /** A stream calls `heard` at each message, which shows that the server is back. */
  async call<T>(
    attempt: (options: { signal: AbortSignal }, heard: () => void) => Promise<T>,
  ): Promise<T> {
    let failures = 0;
    let oddFailures = 0;
    const heard = (): void => {
      failures = oddFailures = 0;
      if (this.#isDown) this.#options.onRecovery?.();
      this.#isDown = false;
    };
    for (;;) {
      try {
        const reply = await attempt({ signal: this.signal }, heard);
        heard();
        return reply;
      } catch (error) {
        this.signal.throwIfAborted();
        if (!(error instanceof TapfleetError)) throw error;
        const repeats = repeatsByCode[error.code] ?? 0;
        if (repeats < Infinity && ++oddFailures > repeats) throw error;
        if (!this.#isDown) this.#options.onOutage?.(error);
        this.#isDown = true;
        await pause(backoffMs(backoff, ++failures), this.signal);
      }
    }
  }
}
