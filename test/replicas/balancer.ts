import { once } from "node:events";
import { connect, createServer, type Socket } from "node:net";
import { onTestFinished } from "vitest";

/** A TCP balancer on loopback. Each connection goes to the next port that takes it. */
export async function startBalancer(ports: number[]) {
  const sockets = new Set<Socket>();
  let turn = 0;
  let isFrozen = false;
  const track = (socket: Socket) => {
    sockets.add(socket.on("error", () => {}).on("close", () => sockets.delete(socket)));
    return socket;
  };
  const forward = async (down: Socket) => {
    for (let tries = 0; tries < ports.length; tries++) {
      const port = ports[turn++ % ports.length] ?? 0;
      const up = track(connect({ port, host: "127.0.0.1", noDelay: true }));
      const connected = await once(up, "connect").catch(() => undefined);
      if (!connected) continue;
      down.pipe(up).pipe(down);
      up.on("close", () => isFrozen || down.destroy());
      down.on("close", () => isFrozen || up.destroy());
      return;
    }
    down.destroy();
  };
  const server = createServer({ noDelay: true, allowHalfOpen: true }, (down) => {
    track(down);
    if (!isFrozen) void forward(down);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });

  return {
    port: (server.address() as { port: number }).port,
    /** Open connections fall silent for good, and new ones do until `thaw`. */
    freeze() {
      isFrozen = true;
      for (const socket of sockets) socket.unpipe().pause();
    },
    thaw: () => void (isFrozen = false),
  };
}
