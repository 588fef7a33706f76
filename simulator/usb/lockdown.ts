import type { Socket } from "node:net";
import { decode, encode, type Message, readBytes } from "./messages.js";

export const lockdownPort = 62078;

export interface LockdownState {
  values: Message;
  /** The id in the pair record of the one host that the phone trusts, if there is one. */
  trustedHostId: string | undefined;
}

/** Answers what needs no TLS. Each message is a property list after its big-endian length. */
export async function serveLockdown(socket: Socket, state: () => LockdownState): Promise<void> {
  for (;;) {
    const length = (await readBytes(socket, 4)).readUInt32BE();
    const request = decode(await readBytes(socket, length));
    const body = encode({ Request: request.Request ?? "", ...answer(request, state()) });
    const header = Buffer.alloc(4);
    header.writeUInt32BE(body.length);
    socket.write(Buffer.concat([header, body]));
  }
}

function answer(request: Message, { values, trustedHostId }: LockdownState): Message {
  switch (request.Request) {
    case "QueryType":
      return { Type: "com.apple.mobile.lockdown" };
    case "GetValue": {
      if (typeof request.Key !== "string") return { Value: values };
      const value = Object.hasOwn(values, request.Key) && values[request.Key];
      return value ? { Key: request.Key, Value: value } : { Error: "MissingValue" };
    }
    case "StartSession":
      return trustedHostId && request.HostID === trustedHostId
        ? { SessionID: crypto.randomUUID().toUpperCase(), EnableSessionSSL: true }
        : { Error: "InvalidHostID" };
    default:
      return { Error: "SessionInactive" };
  }
}
