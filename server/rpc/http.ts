import { randomUUID } from "node:crypto";
import { TLSSocket } from "node:tls";
import { createContextKey, createContextValues, type Interceptor } from "@connectrpc/connect";
import { connectNodeAdapter } from "@connectrpc/connect-node";
import type { Logger } from "pino";
import { isLoopback } from "../../core/address.js";
import { TapfleetError } from "../../core/error.js";
import { findConsoleFile } from "../console/files.js";
import { addressKey, clientAddress } from "../limits/client-address.js";
import { boundedCompression, guardBodies, noteRequestRead } from "../limits/request-bodies.js";
import { limitStreams } from "../limits/streams.js";
import { createCallLog, observeCalls } from "../operations/call-log.js";
import { answerProbe } from "../operations/probes.js";
import { serveWebDriver } from "../webdriver/http.js";
import { authorize } from "./authorize.js";
import { toConnectError } from "./errors.js";
import { createGate, knockOf } from "./gate.js";
import type { HttpRequest, HttpResponse } from "./listener.js";
import { addRoutes, type Parts } from "./routes.js";

const isPrivateKey = createContextKey(false);

/**
 * Answers the RPCs over gRPC, gRPC-Web and Connect, WebDriver's routes, and health checks and
 * metrics over plain GET.
 */
export function createHttpHandler(
  parts: Parts,
  log: Logger,
  shutdownSignal: AbortSignal,
): (request: HttpRequest, response: HttpResponse) => void {
  const { database, relays } = parts;
  const isPrivate = ({ socket }: Pick<HttpRequest, "socket">): boolean =>
    database.settings.behindProxy ||
    socket instanceof TLSSocket ||
    isLoopback(socket.remoteAddress ?? "");
  const callLog = createCallLog(log, parts.metrics);
  const explain = (error: unknown): Error => toConnectError(error, log, randomUUID());
  const refuseClearText: Interceptor = (next) => (request) => {
    if (request.contextValues.get(isPrivateKey)) return next(request);
    throw toConnectError(clearTextRefusal(), log, "");
  };
  const requirePrivacy = (request: HttpRequest): void => {
    if (!isPrivate(request)) throw clearTextRefusal();
  };
  const serveRpc = connectNodeAdapter({
    routes(router) {
      addRoutes(router, parts);
      guardBodies(router, {
        admit: (method, header) =>
          authorize(database, knockOf(method, header, randomUUID())).catch((error: unknown) =>
            Promise.reject(explain(error)),
          ),
        explain,
        callLog,
      });
    },
    acceptCompression: boundedCompression,
    interceptors: [
      noteRequestRead,
      observeCalls(callLog),
      refuseClearText,
      createGate(database, log),
      limitStreams(database.settings),
    ],
    contextValues: (request) =>
      createContextValues()
        .set(isPrivateKey, isPrivate(request))
        .set(addressKey, clientAddress(request, database.settings.behindProxy)),
    // A misspelled field would otherwise be dropped, and `selectr` would mean any device.
    jsonOptions: { ignoreUnknownFields: false },
    shutdownSignal,
    fallback: (request, response) => {
      void findConsoleFile(request).then(async (file) => {
        if (file) {
          response.writeHead(200, file.headers);
          return void response.end(file.body);
        }
        const [status, text, type = "text/plain"] = await answerProbe(parts, request);
        response.writeHead(status, { "content-type": type });
        response.end(`${text}\n`);
      });
    },
  });
  return (request, response) => {
    if (!serveWebDriver({ relays, log, requirePrivacy }, request, response))
      serveRpc(request, response);
  };
}

function clearTextRefusal(): TapfleetError {
  const message = "this server takes no clear text off loopback; use its https address";
  return new TapfleetError("failed_precondition", message);
}
