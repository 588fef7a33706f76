import { create, fromBinary, type MessageInitShape, toBinary } from "@bufbuild/protobuf";
import { BinaryReader, BinaryWriter } from "@bufbuild/protobuf/wire";
import type { Logger } from "pino";
import { type ErrorCode, messageOf, TapfleetError } from "../../core/error.js";
import { limits } from "../../core/limits.js";
import { digestOf } from "../../core/secrets.js";
import { Wakeup } from "../../core/wakeup.js";
import {
  type ArtifactHeader,
  ArtifactHeaderSchema,
  type UploadArtifactRequestSchema,
} from "../../gen/tapfleet/v1/host_service_pb.js";
import type { Artifact } from "../runner/index.js";
import { Spool } from "../state/spool.js";
import type { Link } from "./link.js";

const maxSpoolBytes = 1024 ** 3;

/** Refusals that are about the file itself, so that sending it again would not help. */
const finalCodes: ErrorCode[] = ["invalid_argument", "not_found", "already_exists", "data_loss"];

/** Spools artifacts and uploads them. Nothing that goes wrong here delays or fails a result. */
export class Uploads {
  readonly #spool: Spool;
  readonly #log: Logger;
  readonly #wakeup = new Wakeup();
  readonly #writing = new Set<Promise<void>>();
  #unsent: { name: string; sizeBytes: number }[] = [];
  #spooledBytes = 0;

  constructor(folder: string, log: Logger) {
    this.#spool = new Spool(folder);
    this.#log = log;
  }

  get isEmpty(): boolean {
    return this.#writing.size === 0 && this.#unsent.length === 0;
  }

  async load(): Promise<void> {
    this.#unsent = await this.#spool.open();
    for (const { sizeBytes } of this.#unsent) this.#spooledBytes += sizeBytes;
  }

  add(attemptId: string, artifact: Artifact): void {
    const writing = this.#write(attemptId, artifact)
      .catch((error: unknown) => {
        this.#log.error(
          { attemptId, artifact: artifact.name, cause: messageOf(error) },
          "an artifact was dropped",
        );
      })
      .finally(() => this.#writing.delete(writing));
    this.#writing.add(writing);
  }

  async written(): Promise<void> {
    await Promise.all(this.#writing);
  }

  async run(link: Link, signal: AbortSignal): Promise<void> {
    for (let failures = 0; !signal.aborted;) {
      const [file] = this.#unsent;
      if (!file) {
        await this.#wakeup.wait(signal);
        continue;
      }
      try {
        await this.#upload(link, file.name, signal);
      } catch (error) {
        if (error instanceof TapfleetError && !finalCodes.includes(error.code)) {
          if (error.code === "resource_exhausted" && failures === 0)
            this.#log.warn(
              { cause: error.message },
              "artifacts wait here until the server takes them",
            );
          await link.backOff(++failures, signal);
          continue;
        }
        this.#log.error({ cause: messageOf(error) }, "an artifact was dropped");
      }
      failures = 0;
      this.#unsent.shift();
      this.#spooledBytes -= file.sizeBytes;
      await this.#spool.remove(file.name).catch(() => {});
    }
  }

  /** A spooled file is its header, with its length in front, and then its bytes. */
  async #write(attemptId: string, { name, contentType, data }: Artifact): Promise<void> {
    if (this.#spooledBytes + data.length > maxSpoolBytes)
      throw new Error("1 GiB is already waiting to be uploaded");
    const header = create(ArtifactHeaderSchema, {
      attemptId,
      name,
      contentType,
      sha256: digestOf(data),
    });
    const stored = new BinaryWriter()
      .bytes(toBinary(ArtifactHeaderSchema, header))
      .raw(data)
      .finish();
    const file = await this.#spool.write(stored);
    this.#unsent.push({ name: file, sizeBytes: stored.length });
    this.#spooledBytes += stored.length;
    this.#wakeup.wake();
  }

  async #upload(link: Link, name: string, signal: AbortSignal): Promise<void> {
    const stored = await this.#spool.read(name);
    const reader = new BinaryReader(stored);
    const header = {
      ...fromBinary(ArtifactHeaderSchema, reader.bytes()),
      processNumber: link.processNumber,
    };
    const parts = partsOf(header, stored.subarray(reader.pos));
    await link.bulkClient.host.uploadArtifact(parts, link.options(signal, stored.length));
  }
}

async function* partsOf(
  header: ArtifactHeader,
  data: Uint8Array,
): AsyncIterable<MessageInitShape<typeof UploadArtifactRequestSchema>> {
  yield { part: { case: "header", value: header } };
  for (let offset = 0; offset < data.length; offset += limits.chunkBytes) {
    yield { part: { case: "chunk", value: data.subarray(offset, offset + limits.chunkBytes) } };
  }
}
