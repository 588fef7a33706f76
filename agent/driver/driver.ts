import { z } from "zod";
import { invalid } from "../../core/error.js";
import { Camera } from "./camera.js";
import { type Caller, type ConnectionOptions, valueOf, WdaConnection } from "./connection.js";
import { type PhoneFacts, readFacts, readVendorId } from "./facts.js";
import { Phone } from "./phone.js";
import { WdaSession } from "./session.js";
import type { ConnectVideo } from "./video.js";

const defaultCommandTimeoutMs = 60_000;
const defaultProbeTimeoutMs = 10_000;

const descriptionShape = z.object({
  os: z.object({ version: z.string() }),
  build: z.object({ version: z.string().optional() }).optional(),
  /** The phone's address on Wi-Fi, whether or not WDA listens there. */
  ios: z.object({ ip: z.string().nullish() }).optional(),
});

export type WdaDescription = z.infer<typeof descriptionShape>;

export interface WdaDriverOptions extends ConnectionOptions {
  /** Where WebDriverAgent listens, such as `http://127.0.0.1:8100`. */
  url: string;
  /** Reaches this phone's MJPEG port. Without it, the live view is made of screenshots. */
  connectVideo?: ConnectVideo | undefined;
  /** Awaited before an app is launched, and when one is seen in front. */
  onApp?: (bundleId: string) => Promise<void>;
  /** How long a command may take, beyond the length of its gesture or typing. Default: 60 s. */
  commandTimeoutMs?: number;
  /** How long each request of `probe` and `inspect` may take. Default: 10 s. */
  probeTimeoutMs?: number;
}

/** One phone's WebDriverAgent. It shares no socket and no queue with any other. */
export interface Driver {
  /** Resolves once a new request has passed through WDA's main queue. */
  probe(signal?: AbortSignal): Promise<void>;
  /**
   * iOS's identifier for WDA's vendor, which tells one phone from another and is not the UDID. It
   * makes no WDA session, so it disturbs nobody else who is driving the phone.
   */
  identify(signal?: AbortSignal): Promise<string | undefined>;
  /** Makes a WDA session if the driver has none, as the battery needs one. */
  inspect(signal?: AbortSignal): Promise<PhoneFacts>;
  /** What WDA says of itself. It needs no session, and proves nothing of the main queue. */
  describe(signal?: AbortSignal): Promise<WdaDescription>;
  /** True from a command that got no answer, and so may still run, until a later probe passes. */
  readonly hasUnansweredCommand: boolean;
  /** The phone's commands, for one holder. */
  control(caller: Caller): Phone;
  /** For watching. It changes nothing, and makes no WDA session. */
  readonly camera: Camera;
  /** Drops the connections. It sends nothing, so it cannot hang on a stuck phone. */
  close(): Promise<void>;
}

export function createWdaDriver(options: WdaDriverOptions): Driver {
  const { commandTimeoutMs = defaultCommandTimeoutMs } = options;
  const { probeTimeoutMs = defaultProbeTimeoutMs } = options;
  const connection = new WdaConnection(parseUrl(options.url), options);
  const session = new WdaSession(connection);
  return {
    async probe(signal) {
      await session.probe({ signal }, probeTimeoutMs);
    },
    identify: (signal) =>
      readVendorId((route) => session.send({ route, signal, timeoutMs: probeTimeoutMs })),
    inspect: (signal) =>
      readFacts((route) => session.send({ route, signal, timeoutMs: probeTimeoutMs })),
    describe: async (signal) =>
      valueOf(
        await session.send({ route: "status", signal, timeoutMs: probeTimeoutMs }),
        descriptionShape,
      ),
    get hasUnansweredCommand() {
      return session.hasUnansweredCommand;
    },
    control: (caller) => new Phone(session, caller, commandTimeoutMs, options.onApp),
    camera: new Camera(connection, options.connectVideo),
    close: () => connection.close(),
  };
}

function parseUrl(text: string): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url?.protocol === "http:" || url?.protocol === "https:") return url;
  throw invalid("the WDA URL", "it must be an HTTP URL, such as http://127.0.0.1:8100.");
}
