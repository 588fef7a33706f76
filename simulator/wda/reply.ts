import { type WdaError, statusByError } from "./error.js";

export class Reply {
  constructor(
    readonly status: number,
    readonly body: string,
    readonly contentType?: string,
  ) {}
}

/** A reply, or the connection closing without one. */
export type Outcome = Reply | "hang up";

const jsonType = "application/json;charset=UTF-8";

/** `sessionId` is the session active now, whichever one the request named. */
export function valueReply(value: unknown, sessionId: string | null): Reply {
  return new Reply(200, appleJson({ value: value ?? null, sessionId }), jsonType);
}

export function errorReply({ code, message }: WdaError, sessionId: string | null): Reply {
  const value = { error: code, message, traceback: "" };
  return new Reply(statusByError[code], appleJson({ value, sessionId }), jsonType);
}

/** JSON as Foundation prints it: indented, a space before each colon, slashes escaped. */
function appleJson(value: object): string {
  return JSON.stringify(value, null, 2)
    .replace(/^( *"[^"\n]*"): /gm, "$1 : ")
    .replaceAll("/", "\\/");
}
