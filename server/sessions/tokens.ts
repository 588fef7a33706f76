import { TapfleetError } from "../../core/error.js";
import { digestOf, newSecret } from "../../core/secrets.js";
import { authenticateById, type SignedIn } from "../access/authenticate.js";
import { requirePermission } from "../access/scope.js";
import type { Reader } from "../storage/reader.js";
import type { SessionTokenRow } from "../storage/session-rows.js";
import type { Transaction } from "../storage/transaction.js";
import { findHeldSession } from "./read.js";

type Purpose = SessionTokenRow["purpose"];

const maxTokensPerSession = 100;

/** Makes a secret that stands for the holder in one session, and nowhere else. */
export async function createSessionToken(
  tx: Transaction,
  holder: SignedIn,
  sessionId: string,
  purpose: Purpose,
): Promise<string> {
  const { id: session_id } = await findHeldSession(tx, holder, sessionId);
  if (
    (await tx.from("session_tokens").where({ session_id }).pluck("id")).length >=
    maxTokensPerSession
  ) {
    throw new TapfleetError(
      "resource_exhausted",
      `a session has at most ${maxTokensPerSession} URLs; use one of them`,
    );
  }
  const token = newSecret("session");
  await tx.insert("session_tokens", [
    { id: digestOf(token), session_id, credential_id: holder.credentialId, purpose },
  ]);
  return token;
}

/** Gives nothing for a token that was never made. One whose session has ended is still known. */
export async function readSessionToken(
  db: Reader,
  token: string,
  purpose: Purpose,
): Promise<{ holder: SignedIn; sessionId: string } | undefined> {
  const row = await db
    .from("session_tokens")
    .where({ id: digestOf(token), purpose })
    .first();
  if (!row) return undefined;
  const holder = await authenticateById(db, row.credential_id);
  requirePermission(holder, "run");
  return { holder, sessionId: row.session_id };
}
