import type { Link } from "../../link/link.js";
import { Relay } from "../../link/relay.js";
import { Capture, type Watchable } from "./capture.js";

/** Keeps one capture and one stream for each device that is watched, until the server ends it. */
export class LiveViews {
  readonly #link: Link;
  readonly #find: (deviceId: string) => Watchable | undefined;
  readonly #exit: AbortSignal;
  readonly #open = new Set<string>();

  constructor(link: Link, find: (deviceId: string) => Watchable | undefined, exit: AbortSignal) {
    this.#link = link;
    this.#find = find;
    this.#exit = exit;
  }

  /** Called at each heartbeat, which is therefore what opens a broken stream again. */
  open(deviceIds: string[]): void {
    for (const deviceId of deviceIds) {
      const device = this.#find(deviceId);
      if (!device || this.#open.has(deviceId)) continue;
      this.#open.add(deviceId);
      void this.#stream(deviceId, device).finally(() => this.#open.delete(deviceId));
    }
  }

  async #stream(deviceId: string, device: Watchable): Promise<void> {
    const log = this.#link.log.child({ deviceId });
    const relay = new Relay(this.#link, { case: "watchedDeviceId", value: deviceId });
    const capture = new Capture(device, (value) => relay.send({ case: "frame", value }), log);
    let capturing: Promise<void> | undefined;
    const cause = await relay.run((message) => {
      if (message.case !== "frameWanted") return;
      // A device that was removed or given a new address may no longer be this phone.
      if (this.#find(deviceId) !== device) throw new Error("the device has changed");
      capture.want();
      capturing ??= capture.run(relay.ended);
    }, this.#exit);
    await capturing;
    log.debug({ cause }, "a live view ended");
  }
}
