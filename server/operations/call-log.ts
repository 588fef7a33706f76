import { randomUUID } from "node:crypto";
import type { DescMethod } from "@bufbuild/protobuf";
import { MethodOptions_IdempotencyLevel } from "@bufbuild/protobuf/wkt";
import { Code, ConnectError, type Interceptor } from "@connectrpc/connect";
import type { Logger } from "pino";
import { errorCodes } from "../../core/error.js";
import { Health } from "../../gen/health/v1/health_pb.js";
import { HostService } from "../../gen/tapfleet/v1/host_service_pb.js";
import { PeerService } from "../../gen/tapfleet/v1/peer_service_pb.js";
import { SessionService } from "../../gen/tapfleet/v1/session_service_pb.js";
import { addressKey } from "../limits/client-address.js";
import { callKey } from "../rpc/call.js";
import type { Metrics } from "./metrics.js";

/** They are not marked as reads, but come all the time and say nothing. */
const routineCalls = new Set<DescMethod>([
  HostService.method.heartbeat,
  HostService.method.reportProgress,
  SessionService.method.touchSession,
  SessionService.method.readScreen,
  ...PeerService.methods,
  ...Health.methods,
]);

export interface EndedCall {
  method: DescMethod;
  /** A status code, `ok`, or `unreadable` for a request that was refused before it had been read. */
  code: string;
  correlationId?: string;
  callerId?: string;
  address: string;
  durationMs?: number;
}

export type CallLog = (call: EndedCall) => void;

/** An error's message is left out, since it may quote the request. Its caller has it. */
export function createCallLog(log: Logger, metrics: Metrics): CallLog {
  return ({ method, durationMs, correlationId = randomUUID(), ...fields }) => {
    const rpc = `${method.parent.name}/${method.name}`;
    metrics.rpcs.inc({ method: rpc, code: fields.code });
    if (method.methodKind === "unary" && durationMs !== undefined)
      metrics.rpcSeconds.observe({ method: rpc }, durationMs / 1000);
    const hasFailed = fields.code !== "ok" && fields.code !== "canceled";
    const level = hasFailed || changesSomething(method) ? "info" : "debug";
    log[level](
      { rpc, ...fields, correlationId, durationMs: durationMs && Math.round(durationMs) },
      "call",
    );
  };
}

/** Stands outside the gate, so that it sees each call end as its caller does. */
export function observeCalls(callLog: CallLog): Interceptor {
  return (next) => async (request) => {
    const startedAt = performance.now();
    const end = (error?: ConnectError): void => {
      const call = request.contextValues.get(callKey);
      callLog({
        method: request.method,
        code: error ? (errorCodes[error.code - 1] ?? "unknown") : "ok",
        correlationId:
          call?.origin.correlationId ?? (error?.metadata.get("x-correlation-id") || undefined),
        callerId: call?.caller?.id,
        address: request.contextValues.get(addressKey),
        durationMs: performance.now() - startedAt,
      });
    };
    try {
      const response = await next(request);
      const call = request.contextValues.get(callKey);
      if (call) response.header.set("x-correlation-id", call.origin.correlationId);
      if (response.stream) return { ...response, message: untilEnd(response.message, end) };
      end();
      return response;
    } catch (error) {
      end(ConnectError.from(error, Code.Internal));
      throw error;
    }
  };
}

async function* untilEnd<T>(
  messages: AsyncIterable<T>,
  end: (error?: ConnectError) => void,
): AsyncIterable<T> {
  let failure: ConnectError | undefined;
  try {
    yield* messages;
  } catch (error) {
    failure = ConnectError.from(error, Code.Internal);
    throw error;
  } finally {
    end(failure);
  }
}

function changesSomething(method: DescMethod): boolean {
  return (
    (method.methodKind === "unary" || method.methodKind === "client_streaming") &&
    method.idempotency !== MethodOptions_IdempotencyLevel.NO_SIDE_EFFECTS &&
    !routineCalls.has(method)
  );
}
