import { once } from "node:events";
import { connect, constants, createServer, type Http2Session } from "node:http2";
import { onTestFinished } from "vitest";

type Fault = "drop the reply" | "drop the request";

/** A real HTTP/2 proxy between an agent and a server, which can lose what passes through it. */
export async function startLinkProxy(serverUrl: string) {
  const sessions = new Set<Http2Session>();
  const calls: string[] = [];
  const dropped: string[] = [];
  let faultOf: (method: string) => Fault | undefined = () => undefined;
  let swallows: (method: string) => boolean = () => false;

  const server = createServer().on("session", (down) => {
    const up = connect(serverUrl).on("error", () => {});
    for (const [one, other] of [
      [down, up],
      [up, down],
    ] as const) {
      sessions.add(one);
      one.on("close", () => {
        sessions.delete(one);
        other.destroy();
      });
    }
    down
      .on("error", () => {})
      .on("stream", (stream, headers) => {
        const method = headers[":path"]?.split("/").at(-1) ?? "";
        const fault = faultOf(method);
        const reset = () => stream.close(constants.NGHTTP2_REFUSED_STREAM);
        calls.push(method);
        stream.on("error", () => {});
        if (swallows(method)) return;
        if (fault === "drop the request" || up.destroyed || up.closed) return reset();

        const request = up.request(headers).on("error", reset);
        stream.pipe(request);
        // Closed with no error code, a request can send Node 20 into a loop that uses up all memory.
        stream.on("close", () => request.close(constants.NGHTTP2_CANCEL));
        let trailers = {};
        request.on("trailers", (received) => (trailers = received));
        request.on("response", (received) => {
          if (fault) {
            dropped.push(method);
            return reset();
          }
          if (stream.destroyed || stream.closed) return;
          stream.respond(received, { waitForTrailers: true });
          stream.on("wantTrailers", () => stream.sendTrailers(trailers));
          request.on(
            "data",
            (chunk) => swallows(method) || !stream.writable || stream.write(chunk),
          );
          request.on("end", () => swallows(method) || stream.end());
        });
      });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.close();
    for (const session of sessions) session.destroy();
  });

  return {
    url: `http://127.0.0.1:${(server.address() as { port: number }).port}`,
    /** The method of every call that arrived, and of each whose reply was dropped. */
    calls,
    dropped,
    /** Decides the fate of each call from now on. */
    inject: (decide: typeof faultOf) => void (faultOf = decide),
    /** Silently swallows these calls, open streams included, until the returned function is called. */
    stall(which: typeof swallows = () => true) {
      swallows = which;
      return () => void (swallows = () => false);
    },
  };
}
