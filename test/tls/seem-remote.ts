import { subscribe, unsubscribe } from "node:diagnostics_channel";
import type { Socket } from "node:net";
import { onTestFinished } from "vitest";

/** Makes the loopback sockets that this process accepts read as if they came from elsewhere. */
export function seemRemote() {
  const disguise = (message: unknown) => {
    const { socket } = message as { socket: Socket };
    Object.defineProperty(socket, "remoteAddress", { value: "192.0.2.7" });
  };
  subscribe("net.server.socket", disguise);
  onTestFinished(() => void unsubscribe("net.server.socket", disguise));
}
