import { Readable, type Writable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { create, type DescMethod, fromBinary, type Message, toBinary } from "@bufbuild/protobuf";
import type {
  CallOptions,
  Client,
  ClientReadableStream,
  Metadata,
  ServiceError,
} from "@grpc/grpc-js";

// The four shapes of call on grpc-js, with protobuf-es as the codec.

export interface GrpcCall {
  channel: Client;
  method: DescMethod;
  metadata: Metadata;
  options: CallOptions;
  signal: AbortSignal | undefined;
}

export function callUnary(call: GrpcCall, request: object): Promise<Message> {
  const { channel, method, metadata, options } = call;
  return new Promise((resolve, reject) => {
    const bytes = encode(method, request);
    const started = channel.makeUnaryRequest(
      pathOf(method),
      () => bytes,
      decoder(method),
      request,
      metadata,
      options,
      (error, response) => {
        unlink();
        if (response) resolve(response);
        else reject(error as ServiceError);
      },
    );
    const unlink = cancelOnAbort(started, call.signal);
  });
}

export function callServerStream(call: GrpcCall, request: object): AsyncIterable<Message> {
  const { channel, method, metadata, options } = call;
  const bytes = encode(method, request);
  const stream = channel.makeServerStreamRequest(
    pathOf(method),
    () => bytes,
    decoder(method),
    request,
    metadata,
    options,
  );
  return readReplies(stream, call.signal);
}

export async function* callBidiStream(
  call: GrpcCall,
  requests: AsyncIterable<object>,
): AsyncIterable<Message> {
  const { channel, method, metadata, options } = call;
  const source = Readable.from(requests);
  const stream = channel.makeBidiStreamRequest(
    pathOf(method),
    (request: object) => encode(method, request),
    decoder(method),
    metadata,
    options,
  );
  source.on("error", (error) => stream.destroy(error)).pipe(stream as Writable);
  try {
    yield* readReplies(stream, call.signal);
  } finally {
    source.destroy();
  }
}

async function* readReplies(
  stream: ClientReadableStream<Message>,
  signal: AbortSignal | undefined,
): AsyncIterable<Message> {
  // A reader that leaves early cancels the call, which grpc-js reports as one more error.
  stream.on("error", () => {});
  const unlink = cancelOnAbort(stream, signal);
  try {
    yield* stream;
  } finally {
    unlink();
    stream.cancel();
  }
}

export function callClientStream(
  call: GrpcCall,
  requests: AsyncIterable<object>,
): Promise<Message> {
  const { channel, method, metadata, options } = call;
  return new Promise((resolve, reject) => {
    const source = Readable.from(requests);
    const stream = channel.makeClientStreamRequest(
      pathOf(method),
      (request: object) => encode(method, request),
      decoder(method),
      metadata,
      options,
      (error, response) => {
        unlink();
        if (response) resolve(response);
        else reject(error as ServiceError);
        source.destroy();
      },
    );
    const unlink = cancelOnAbort(stream, call.signal);
    pipeline(source, stream as Writable).catch((error: Error) => {
      reject(error);
      stream.cancel();
    });
  });
}

function pathOf(method: DescMethod): string {
  return `/${method.parent.typeName}/${method.name}`;
}

function encode(method: DescMethod, request: object): Buffer {
  const bytes = toBinary(method.input, create(method.input, request as Message));
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
}

function decoder(method: DescMethod): (bytes: Buffer) => Message {
  return (bytes) => fromBinary(method.output, bytes);
}

function cancelOnAbort(call: { cancel(): void }, signal: AbortSignal | undefined): () => void {
  const cancel = (): void => call.cancel();
  if (signal?.aborted) cancel();
  signal?.addEventListener("abort", cancel);
  return () => signal?.removeEventListener("abort", cancel);
}
