import { subscribe } from "node:diagnostics_channel";
import type { IncomingMessage } from "node:http";

/** A call to WDA, timed from its arrival to its reply. */
export interface Call {
  kind: string;
  ms: number;
}

/** Reports each call that the HTTP servers of this process answer, with the port that it came to. */
export function watchCalls(onCall: (port: number, call: Call) => void) {
  const arrivals = new WeakMap<IncomingMessage, { port: number; at: number }>();
  subscribe("http.server.request.start", (message) => {
    const { request } = message as { request: IncomingMessage };
    arrivals.set(request, { port: request.socket.localPort ?? 0, at: performance.now() });
  });
  subscribe("http.server.response.finish", (message) => {
    const { request } = message as { request: IncomingMessage };
    const arrival = arrivals.get(request);
    if (arrival)
      onCall(arrival.port, { kind: kindOf(request), ms: performance.now() - arrival.at });
  });
}

function kindOf({ method, url = "" }: IncomingMessage) {
  const { pathname, searchParams } = new URL(url, "http://phone");
  const path = pathname.replace(/^\/session\/[^/]+(?=\/)/, "").replace(/[\dA-F-]{36}/, "ID");
  const isCostly =
    path === "/source" && !searchParams.get("excluded_attributes")?.includes("visible");
  return `${method} ${path}${isCostly ? " with `visible`" : ""}`;
}
