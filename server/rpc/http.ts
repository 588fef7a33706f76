import { randomUUID } from "node:crypto";
import type { OutgoingHttpHeaders } from "node:http";
import { TLSSocket } from "node:tls";
import { createContextKey, createContextValues, type Interceptor } from "@connectrpc/connect";
import { connectNodeAdapter } from "@connectrpc/connect-node";
import type { Logger } from "pino";
import { isLoopback } from "../../core/address.js";
import { TapfleetError } from "../../core/error.js";
import { findConsoleFile } from "../console/files.js";
import { addressKey, clientAddress } from "../limits/client-address.js";
import { noteAuthenticated, remoteKey } from "../limits/connections.js";
import { boundedCompression, guardBodies, noteRequestRead } from "../limits/request-bodies.js";
import { cutIfSlow } from "../limits/slow-requests.js";
import { countStreams, limitStreams } from "../limits/streams.js";
import { createCallLog, observeCalls } from "../operations/call-log.js";
import { answerProbe } from "../operations/probes.js";
import { serveWebDriver } from "../webdriver/http.js";
import { authorize } from "./authorize.js";
import { toConnectError } from "./errors.js";
import { createGate, knockOf } from "./gate.js";
import type { HttpRequest, HttpResponse } from "./listener.js";
import { addRoutes, type Parts } from "./routes.js";
import { sharedSignal } from "./shared-signal.js";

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
  const { database, relays, readiness, connections } = parts;
  const isPrivate = ({ socket }: Pick<HttpRequest, "socket">): boolean =>
    database.settings.behindProxy ||
    socket instanceof TLSSocket ||
    isLoopback(socket.remoteAddress ?? "");
  const callLog = createCallLog(log, parts.metrics);
  const openStream = countStreams(database.settings);
  const explain = (error: unknown): Error => toConnectError(error, log, randomUUID());
  const refuseClearText: Interceptor = (next) => (request) => {
    if (request.contextValues.get(isPrivateKey)) return next(request);
    throw toConnectError(clearTextRefusal(), log, "");
  };
  const requirePrivacy = (request: HttpRequest): void => {
    if (!isPrivate(request)) throw clearTextRefusal();
  };
  const callParts = {
    interceptors: [
      noteRequestRead,
      observeCalls(callLog),
      refuseClearText,
      createGate(database, log),
      noteAuthenticated(connections),
      limitStreams(openStream),
    ],
    shutdownSignal: sharedSignal(shutdownSignal),
  };
  const streamPaths = new Set<string | undefined>();
  const serveRpc = connectNodeAdapter({
    routes(router) {
      addRoutes(router, parts, callParts);
      for (const { method, requestPath } of router.handlers)
        if (method.methodKind !== "unary") streamPaths.add(requestPath);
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
    ...callParts,
    contextValues: (request) =>
      createContextValues()
        .set(isPrivateKey, isPrivate(request))
        .set(remoteKey, request.socket)
        .set(addressKey, clientAddress(request, database.settings.behindProxy)),
    // A misspelled field would otherwise be dropped, and `selectr` would mean any device.
    jsonOptions: { ignoreUnknownFields: false },
    fallback: (request, response) => {
      answerPlainly(parts, request, isPrivate(request))
        .then(({ status, headers, body }) => {
          response.writeHead(status, headers);
          response.end(body);
        })
        .catch(() => response.destroy());
    },
  });
  const webDriver = { relays, readiness, log, callLog, connections, openStream, requirePrivacy };
  const timeoutMs = database.settings.requestTimeoutMs;
  return (request, response) => {
    cutIfSlow(request, response, { timeoutMs, isStream: streamPaths.has(request.url) });
    if (!serveWebDriver(webDriver, request, response)) serveRpc(request, response);
  };
}

/** In clear text only health is told: the console would ask for a password, and metrics for a token. */
async function answerPlainly(
  parts: Parts,
  request: HttpRequest,
  isPrivate: boolean,
): Promise<{ status: number; headers: OutgoingHttpHeaders; body: Buffer | string }> {
  const isAllowed = isPrivate || /^\/(healthz|readyz)(\?|$)/.test(request.url ?? "");
  const file = isAllowed && (await findConsoleFile(request));
  if (file) return { status: 200, ...file };
  const [status, text, type = "text/plain"] = isAllowed
    ? await answerProbe(parts, request)
    : ([403, clearTextRefusal().message, undefined] as const);
  return { status, headers: { "content-type": type }, body: `${text}\n` };
}

function clearTextRefusal(): TapfleetError {
  const message = "this server takes no clear text off loopback; use its https address";
  return new TapfleetError("failed_precondition", message);
}
