import { once } from "node:events";
import { connect, createServer, type Socket } from "node:net";
import { onTestFinished } from "vitest";
import { startLinkProxy } from "../../support/link-proxy.js";

/**
 * One party's way to the servers: an HTTP/2 proxy that can drop replies, then a balancer that deals
 * connections to the replicas in turn. Each fault lasts until the function that it gives is called.
 */
export async function startLink(ports: number[], firstTurn: number) {
  const sockets = new Set<Socket>();
  const held: (() => void)[] = [];
  const faults = { cuts: 0, stalls: 0 };
  let turn = firstTurn;
  const pass = (deliver: () => void) => (faults.stalls > 0 ? held.push(deliver) : deliver());

  const balancer = createServer({ noDelay: true }, (down) => {
    if (faults.cuts > 0) return void down.destroy();
    const port = ports[turn++ % ports.length] ?? 0;
    const up = connect({ host: "127.0.0.1", port, noDelay: true });
    for (const [from, to] of [
      [down, up],
      [up, down],
    ] as const) {
      sockets.add(from);
      from.on("error", () => {});
      from.on("data", (chunk) => pass(() => to.write(chunk)));
      from.on("close", () => {
        sockets.delete(from);
        pass(() => to.destroySoon());
      });
    }
  });
  const dropConnections = () => sockets.forEach((socket) => socket.destroy());
  await once(balancer.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    balancer.close();
    dropConnections();
  });
  const { port } = balancer.address() as { port: number };
  const proxy = await startLinkProxy(`http://127.0.0.1:${port}`);

  return {
    url: proxy.url,
    cut() {
      faults.cuts++;
      dropConnections();
      return () => void (faults.cuts -= 1);
    },
    /** Holds every byte and then delivers it, so that calls arrive after their callers gave up. */
    stall() {
      faults.stalls++;
      return () => {
        if (--faults.stalls === 0) for (const deliver of held.splice(0)) deliver();
      };
    },
    /** The server carries out every call, and only every second one is answered. */
    dropReplies() {
      proxy.inject(() => (proxy.calls.length % 2 === 0 ? "drop the reply" : undefined));
      return () => proxy.inject(() => undefined);
    },
  };
}
