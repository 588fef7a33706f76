import { constants, writeSync } from "node:fs";
import { type FileHandle, open } from "node:fs/promises";
import { fromJsonString, toJsonString } from "@bufbuild/protobuf";
import type { Logger } from "pino";
import { messageOf } from "../../core/error.js";
import { type Receipt, ReceiptSchema } from "../../gen/tapfleet/v1/host_service_pb.js";

/** One sector, overwritten in place: a power cut leaves it whole, and a full disk still takes it. */
const sizeBytes = 512;

/** Keeps the server's newest receipt, by which a server can tell that its database was put back. */
export class ReceiptFile {
  readonly #path: string;
  readonly #log: Logger;
  #file: FileHandle | undefined;
  #newest: Receipt | undefined;
  #isDirty = false;
  #isFailing = false;
  #syncing: Promise<void> | undefined;

  constructor(path: string, log: Logger) {
    this.#path = path;
    this.#log = log;
  }

  async load(): Promise<void> {
    try {
      this.#file = await open(this.#path, constants.O_RDWR | constants.O_CREAT, 0o600);
      const text = (await this.#file.readFile("utf8")).slice(0, sizeBytes);
      if (text) this.#newest = fromJsonString(ReceiptSchema, text, { ignoreUnknownFields: true });
    } catch (error) {
      const cause = messageOf(error);
      this.#log.warn(
        { path: this.#path, cause },
        "cannot read the last receipt; going on without it",
      );
    }
  }

  /** Makes a call that shows the newest receipt, and stores the one in its reply before giving that. */
  async exchange<Reply extends { receipt?: Receipt | undefined }>(
    call: (receipt: Receipt | undefined) => Promise<Reply>,
  ): Promise<Reply> {
    const shown = this.#newest;
    const reply = await call(shown);
    const { receipt } = reply;
    // Replies overtake each other. One that answers the newest is newer, whatever its server's clock.
    const isNewer =
      this.#newest === shown || (receipt?.issuedAtMs ?? 0) > (this.#newest?.issuedAtMs ?? 0);
    if (receipt && isNewer) this.#store(receipt);
    return reply;
  }

  async close(): Promise<void> {
    const file = this.#file;
    await this.#syncing;
    this.#file = undefined;
    await file?.close();
  }

  /** Work does not wait for the sync: once written, the receipt outlives this process. */
  #store(receipt: Receipt): void {
    this.#newest = receipt;
    if (!this.#file) return;
    try {
      writeSync(this.#file.fd, toJsonString(ReceiptSchema, receipt).padEnd(sizeBytes), 0);
      this.#isFailing = false;
      this.#isDirty = true;
      this.#syncing ??= this.#sync(this.#file);
    } catch (error) {
      this.#warn(error);
    }
  }

  async #sync(file: FileHandle): Promise<void> {
    while (this.#isDirty) {
      this.#isDirty = false;
      await file.datasync().catch((error: unknown) => this.#warn(error));
    }
    this.#syncing = undefined;
  }

  #warn(error: unknown): void {
    if (!this.#isFailing)
      this.#log.warn({ cause: messageOf(error) }, "cannot store a receipt; keeping it in memory");
    this.#isFailing = true;
  }
}
