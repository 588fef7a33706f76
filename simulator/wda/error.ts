import { LaunchError } from "../device/device.js";

export const statusByError = {
  "invalid argument": 400,
  "invalid element state": 400,
  "invalid selector": 400,
  "element not visible": 400,
  "invalid session id": 404,
  "no such element": 404,
  "no such alert": 404,
  "stale element reference": 404,
  "unknown command": 404,
  timeout: 408,
  "session not created": 500,
  "unable to capture screen": 500,
  "unsupported operation": 500,
  "unknown error": 500,
} as const;

export type WdaErrorCode = keyof typeof statusByError;

/** A failure that WDA reports to its client. */
export class WdaError extends Error {
  constructor(
    readonly code: WdaErrorCode,
    message: string,
  ) {
    super(message);
  }
}

/** Where WDA passes on an `NSError`, the client gets its whole description. */
export function wrappedError(code: WdaErrorCode, text: string): WdaError {
  const description = `Error Domain=com.facebook.WebDriverAgent Code=1 "${text}" UserInfo={NSLocalizedDescription=${text}}`;
  return new WdaError(code, description);
}

/** WDA reports any exception that it does not know as `unknown error`. */
export function toWdaError(error: unknown): WdaError {
  if (error instanceof WdaError) return error;
  if (error instanceof LaunchError && error.reason === "not installed") {
    return new WdaError("invalid argument", error.message);
  }
  return new WdaError("unknown error", error instanceof Error ? error.message : String(error));
}
