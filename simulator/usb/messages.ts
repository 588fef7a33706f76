import { once } from "node:events";
import type { Socket } from "node:net";
import { build, parse, parseBinary, type PlistValue } from "plist";

export type Message = Record<string, PlistValue>;

const maxMessageBytes = 64 * 1024;

/** Reads no more than it is asked for, since after `Connect` the rest belongs to the phone. */
export async function readBytes(socket: Socket, count: number): Promise<Buffer> {
  if (count < 1 || count > maxMessageBytes) throw new RangeError("not a message");
  for (;;) {
    const bytes = socket.read(count) as Buffer | null;
    if (bytes?.length === count) return bytes;
    if (bytes || socket.readableEnded) throw new RangeError("the message was cut short");
    await once(socket, "readable");
  }
}

/** Clients send property lists both as XML and in the binary form. */
export function decode(bytes: Buffer): Message {
  const isBinary = bytes.toString("latin1", 0, 6) === "bplist";
  return (isBinary ? parseBinary(bytes) : parse(bytes.toString())) as Message;
}

export function encode(message: Message): Buffer {
  return Buffer.from(build(message));
}
