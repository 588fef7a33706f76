import { TLSSocket } from "node:tls";
import { createContextKey, createContextValues, type Interceptor } from "@connectrpc/connect";
import { connectNodeAdapter } from "@connectrpc/connect-node";
import type { Logger } from "pino";
import { isLoopback } from "../../core/address.js";
import { TapfleetError } from "../../core/error.js";
import type { Database } from "../storage/database.js";
import { toConnectError } from "./errors.js";
import { createGate } from "./gate.js";
import type { HttpRequest, HttpResponse } from "./listener.js";
import { addRoutes, type Parts } from "./routes.js";

const isPrivateKey = createContextKey(false);

/** Answers the RPCs over gRPC, gRPC-Web and Connect, and the two health checks over plain GET. */
export function createHttpHandler(
  parts: Parts,
  log: Logger,
  shutdownSignal: AbortSignal,
): (request: HttpRequest, response: HttpResponse) => void {
  const { database } = parts;
  const refuseClearText: Interceptor = (next) => (request) => {
    if (request.contextValues.get(isPrivateKey)) return next(request);
    const message = "this server takes no clear text off loopback; use its https address";
    throw toConnectError(new TapfleetError("failed_precondition", message), log, "");
  };
  return connectNodeAdapter({
    routes: (router) => addRoutes(router, parts),
    interceptors: [refuseClearText, createGate(database, log)],
    contextValues: ({ socket }) =>
      createContextValues().set(
        isPrivateKey,
        database.settings.behindProxy ||
          socket instanceof TLSSocket ||
          isLoopback(socket.remoteAddress ?? ""),
      ),
    // A misspelled field would otherwise be dropped, and `selectr` would mean any device.
    jsonOptions: { ignoreUnknownFields: false },
    shutdownSignal,
    fallback: (request, response) => {
      void checkHealth(request.url, database, shutdownSignal).then(([status, text]) => {
        response.writeHead(status, { "content-type": "text/plain" });
        response.end(`${text}\n`);
      });
    },
  });
}

async function checkHealth(
  url: string | undefined,
  database: Database,
  shutdownSignal: AbortSignal,
): Promise<[status: number, text: string]> {
  const [path] = (url ?? "").split("?");
  if (path === "/healthz") return [200, "ok"];
  if (path !== "/readyz") return [404, "not found"];
  if (shutdownSignal.aborted) return [503, "shutting down"];
  return (await database.isReachable()) ? [200, "ready"] : [503, "the database does not answer"];
}
