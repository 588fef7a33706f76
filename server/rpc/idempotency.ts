import {
  create,
  type DescMessage,
  type DescMethod,
  fromBinary,
  type Message,
  toBinary,
} from "@bufbuild/protobuf";
import { reflect } from "@bufbuild/protobuf/reflect";
import { invalid, TapfleetError } from "../../core/error.js";
import { digestOf } from "../../core/secrets.js";
import { dayMs } from "../storage/times.js";
import type { Transaction } from "../storage/transaction.js";

export interface KeyedCall {
  method: DescMethod;
  callerId: string;
  request: Message & { idempotencyKey: string };
}

const keptForMs = dayMs;
const maxKeyLength = 200;

/**
 * Runs `work` once for each caller and key, and gives its reply again after that. The key is
 * written first and in the same transaction, so a repeat that races the first call waits for it.
 */
export async function once<Reply extends object>(
  tx: Transaction,
  call: KeyedCall,
  work: () => Promise<Reply>,
): Promise<Reply> {
  const { method, callerId, request } = call;
  if (!request.idempotencyKey) return work();
  if (request.idempotencyKey.length > maxKeyLength) {
    throw invalid("idempotency_key", `is over ${maxKeyLength} characters long`);
  }
  const id = digestOf(`${callerId}\n${request.idempotencyKey}`);
  const request_digest = `${method.name}:${digestOf(withoutSecrets(method.input, request))}`;
  const row = { id, request_digest, reply: null, created_at: tx.nowMs };

  if ((await tx.insertReturning("idempotency_keys", [row], ["id"], { update: [] })).length > 0) {
    const reply = await work();
    const stored = withoutSecrets(method.output, create(method.output, reply as Message));
    await tx
      .from("idempotency_keys")
      .where({ id })
      .update({ reply: Buffer.from(stored) });
    return reply;
  }

  const first = await tx.from("idempotency_keys").where({ id }).first();
  if (!first?.reply || first.request_digest !== request_digest) {
    throw new TapfleetError(
      "already_exists",
      "this idempotency key was used for a different request; use a new one",
    );
  }
  if (method.output.fields.some((field) => field.proto.options?.debugRedact)) {
    throw new TapfleetError(
      "already_exists",
      "this call has already succeeded, and its secret is shown only once; revoke what it made and call again with a new idempotency key",
    );
  }
  return fromBinary(method.output, first.reply) as Reply;
}

export async function pruneIdempotencyKeys(tx: Transaction): Promise<void> {
  await tx
    .from("idempotency_keys")
    .where("created_at", "<", tx.nowMs - keptForMs)
    .delete();
}

/** Fields marked `debug_redact` are left out: even the digest of a password would give it away. */
function withoutSecrets(schema: DescMessage, message: Message): Uint8Array {
  const copy = reflect(schema, { ...message });
  for (const field of schema.fields) {
    if (field.proto.options?.debugRedact) copy.clear(field);
  }
  return toBinary(schema, copy.message);
}
