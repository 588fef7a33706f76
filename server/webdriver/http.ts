import { randomUUID } from "node:crypto";
import type { Logger } from "pino";
import { TapfleetError } from "../../core/error.js";
import type { Relays } from "../relay/relays.js";
import type { HttpRequest, HttpResponse } from "../rpc/listener.js";
import { answerCommand, answerStatus } from "./endpoint.js";
import { toWebDriverError, WebDriverError } from "./errors.js";
import { type Exchange, jsonReply, type Reply } from "./exchange.js";
import { createSession } from "./new-session.js";
import { relayToWda } from "./wda-url.js";

interface Door {
  /** Its groups are passed to `answer`. */
  url: RegExp;
  answer: (exchange: Exchange, ...groups: string[]) => Promise<Reply>;
  /** The error for whatever WebDriver has no name for. */
  otherwise?: string;
  errorBody?: (fields: { error: string; message: string }) => object;
}

const doors: Door[] = [
  {
    url: /^\/wda\/([^/?]*)(.*)$/,
    answer: relayToWda,
    errorBody: (fields) => ({ value: { ...fields, traceback: "" }, sessionId: null }),
  },
  // A base URL that ends in a slash makes some clients double it.
  { url: /^(?:\/wd\/hub)?\/+status\/?(?:\?|$)/, answer: answerStatus },
  {
    url: /^(?:\/wd\/hub)?\/+session\/?(?:\?|$)/,
    answer: createSession,
    otherwise: "session not created",
  },
  { url: /^(?:\/wd\/hub)?\/+session\/([^/?]+)([^?]*)/, answer: answerCommand },
];

const headers = {
  "cache-control": "no-store",
  // A reply may be a host's own bytes, which must never run as a page of this origin.
  "content-security-policy": "sandbox; default-src 'none'",
  "x-content-type-options": "nosniff",
};

/** Java's HTTP client sends a URL's user and password only once it is challenged. */
const challenge = { "www-authenticate": 'Basic realm="Tapfleet"' };

export interface WebDriverOptions {
  relays: Relays;
  log: Logger;
  /** Throws if the request came in clear text from off loopback. */
  requirePrivacy: (request: HttpRequest) => void;
}

/** Serves the WebDriver endpoint and the WDA URLs. Gives false for a request that is for neither. */
export function serveWebDriver(
  options: WebDriverOptions,
  request: HttpRequest,
  response: HttpResponse,
): boolean {
  for (const door of doors) {
    const match = door.url.exec(request.url ?? "");
    if (!match) continue;
    void serve(options, door, match.slice(1), request, response);
    return true;
  }
  return false;
}

async function serve(
  { relays, log, requirePrivacy }: WebDriverOptions,
  door: Door,
  groups: string[],
  request: HttpRequest,
  response: HttpResponse,
): Promise<void> {
  const call = new AbortController();
  const hangUp = (): void => call.abort(new TapfleetError("canceled", "the client went away"));
  const stop = (): void => call.abort(relays.shutdown.reason);
  response.once("close", hangUp);
  relays.shutdown.addEventListener("abort", stop);
  const correlationId = randomUUID();
  const send = ({ status, contentType, body }: Reply): void => {
    response.writeHead(status, {
      ...headers,
      ...(status === 401 && challenge),
      ...(contentType && { "content-type": contentType }),
      "content-length": body.length,
      "x-correlation-id": correlationId,
    });
    response.end(body);
  };
  try {
    relays.shutdown.throwIfAborted();
    requirePrivacy(request);
    refuseWebPages(request);
    const exchange: Exchange = {
      relays,
      correlationId,
      method: request.method ?? "",
      authorization: request.headers.authorization,
      signal: call.signal,
      readBody: (maxBytes) => readBody(request, maxBytes, call.signal),
    };
    send(await door.answer(exchange, ...groups));
  } catch (cause) {
    const otherwise = door.otherwise ?? "unknown error";
    const { error, message, status } = toWebDriverError(cause, otherwise, log, correlationId);
    const body = door.errorBody?.({ error, message });
    send(jsonReply(body ?? { value: { error, message, stacktrace: "" } }, status));
  } finally {
    response.off("close", hangUp);
    relays.shutdown.removeEventListener("abort", stop);
  }
}

/** A browser adds a remembered Basic credential to any page's request, and needs no preflight. */
function refuseWebPages({ headers }: HttpRequest): void {
  if (headers.origin === undefined && (headers["sec-fetch-site"] ?? "none") === "none") return;
  throw new TapfleetError("permission_denied", "a web page may not use this endpoint");
}

/** What follows the limit is dropped as it comes, so that the refusal can still be delivered. */
function readBody(request: HttpRequest, maxBytes: number, signal: AbortSignal): Promise<Buffer> {
  signal.throwIfAborted();
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let size = 0;
    signal.addEventListener("abort", () => reject(signal.reason));
    request.on("end", () => resolve(Buffer.concat(chunks)));
    request.on("data", (chunk: Buffer) => {
      if (size > maxBytes) return;
      size += chunk.length;
      if (size <= maxBytes) chunks.push(chunk);
      else
        reject(new WebDriverError("invalid argument", `the body is over ${maxBytes} bytes`, 413));
    });
  });
}
