import coerce from "semver/functions/coerce.js";
import gte from "semver/functions/gte.js";
import { z } from "zod";
import { valueOf, type WdaConnection } from "./connection.js";
import { type ConnectVideo, readJpegs } from "./video.js";

const timeoutMs = 30_000;
/** From this version of WDA on, a screenshot does not wait in the main queue. */
const ownQueueSince = "16.7.3";

const statusShape = z.object({ build: z.object({ version: z.string().optional() }).optional() });

/** Looks at a phone from beside its holder. A look that goes unanswered says nothing of the phone. */
export class Camera {
  constructor(
    private readonly connection: WdaConnection,
    private readonly connectVideo: ConnectVideo | undefined,
  ) {}

  /** JPEGs, until the port fails or closes. None if the phone has no video port. */
  async *video(signal: AbortSignal): AsyncIterable<Buffer> {
    if (this.connectVideo) yield* readJpegs(await this.connectVideo(signal), signal);
  }

  async screenshot(signal: AbortSignal): Promise<Buffer> {
    const reply = await this.connection.send({ route: "screenshot", signal, timeoutMs });
    return Buffer.from(valueOf(reply, z.string()), "base64");
  }

  /** Whether a screenshot would hold up the holder's commands. So it does if WDA gives no version. */
  async sharesQueue(signal: AbortSignal): Promise<boolean> {
    const reply = await this.connection.send({ route: "status", signal, timeoutMs });
    const version = coerce(valueOf(reply, statusShape).build?.version);
    return !version || !gte(version, ownQueueSince);
  }
}
