import { TapfleetError } from "../../core/error.js";
import { Recording } from "../../core/recording/recording.js";
import { ErrorReason } from "../../gen/tapfleet/v1/error_pb.js";
import type { TapfleetClient } from "../client.js";
import { type AcquireOptions, acquirePhone, type PhoneSession } from "../sessions/index.js";

export interface HoldingTimes {
  /** How long a phone is kept while no tool is used. */
  idleTimeoutMs: number;
  /** How long a phone stays held once this process is dead. */
  graceMs: number;
}

/**
 * The one phone that an MCP client holds. The session's own idle timeout is short, and is kept from
 * running out from here, so a process that is killed frees its phone soon.
 */
export class Holder {
  /** Of the latest phone. It outlasts the release. */
  recording = new Recording();
  readonly #client: TapfleetClient;
  readonly #times: HoldingTimes;
  #held: { phone: PhoneSession; timer: NodeJS.Timeout } | undefined;
  #waiting: AbortController | undefined;
  #inUse = 0;
  #usedAt = 0;
  #lostBecause = "";

  constructor(client: TapfleetClient, times: HoldingTimes) {
    this.#client = client;
    this.#times = times;
  }

  async acquire(options: AcquireOptions): Promise<PhoneSession> {
    if (this.#held || this.#waiting) {
      throw new TapfleetError(
        "failed_precondition",
        "you already hold a phone, or are waiting for one; call release_phone first",
      );
    }
    const waiting = (this.#waiting = new AbortController());
    const signal = AbortSignal.any([waiting.signal, ...(options.signal ? [options.signal] : [])]);
    try {
      const { graceMs } = this.#times;
      const phone = await acquirePhone(this.#client, {
        ...options,
        signal,
        idleTimeoutMs: graceMs,
      });
      // The phone and the release may have crossed.
      if (waiting.signal.aborted) await phone.release();
      waiting.signal.throwIfAborted();
      const timer = setInterval(() => void this.#keep(phone), graceMs / 4).unref();
      this.#held = { phone, timer };
      this.#usedAt = performance.now();
      this.recording = new Recording();
      return phone;
    } catch (error) {
      waiting.signal.throwIfAborted();
      throw error;
    } finally {
      if (this.#waiting === waiting) this.#waiting = undefined;
    }
  }

  async use<T>(work: (phone: PhoneSession) => Promise<T>): Promise<T> {
    const phone = this.#held?.phone;
    if (!phone) {
      const why = this.#lostBecause && ` (${this.#lostBecause})`;
      throw new TapfleetError("failed_precondition", `you hold no phone${why}; call acquire_phone`);
    }
    this.#inUse++;
    try {
      return await work(phone);
    } catch (error) {
      this.#noteEnd(phone, error);
      throw error;
    } finally {
      this.#inUse--;
      this.#usedAt = performance.now();
    }
  }

  /** Gives whether there was a phone to release, or a wait for one to end. */
  async release(reason: string): Promise<boolean> {
    const phone = this.#held?.phone;
    const waiting = this.#waiting;
    this.#waiting = undefined;
    waiting?.abort(new TapfleetError("canceled", "the wait for a phone was ended by a release"));
    this.#forget(reason && `it was released: ${reason}`);
    await phone?.release(reason);
    return phone !== undefined || waiting !== undefined;
  }

  async #keep(phone: PhoneSession): Promise<void> {
    const isUnused =
      this.#inUse === 0 && performance.now() - this.#usedAt > this.#times.idleTimeoutMs;
    try {
      await (isUnused ? this.release("no tool had used it for too long") : phone.touch());
    } catch (error) {
      this.#noteEnd(phone, error);
    }
  }

  #noteEnd(phone: PhoneSession, error: unknown): void {
    const hasEnded = error instanceof TapfleetError && error.reason === ErrorReason.SESSION_ENDED;
    if (hasEnded && this.#held?.phone === phone) this.#forget(error.message);
  }

  #forget(reason: string): void {
    clearInterval(this.#held?.timer);
    this.#held = undefined;
    this.#lostBecause = reason;
  }
}
