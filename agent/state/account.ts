import { pbkdf2, randomBytes, timingSafeEqual } from "node:crypto";
import { promisify } from "node:util";
import { z } from "zod";
import { invalid, TapfleetError } from "../../core/error.js";
import { readJsonFile, writeJsonFile } from "../../core/files/json-file.js";
import { checkName } from "../../core/names.js";

const rounds = 600_000;
const minPasswordLength = 8;

const accountShape = z.object({
  version: z.literal(1),
  username: z.string().min(1),
  algorithm: z.literal("pbkdf2-hmac-sha256"),
  rounds: z
    .int()
    .min(rounds)
    .max(100 * rounds),
  salt: z.hex().length(32),
  hash: z.hex().length(64),
});

/** The first-run account. It belongs to this machine, and has nothing to do with the server's users. */
export type Account = z.infer<typeof accountShape>;

export function readAccount(path: string): Promise<Account | undefined> {
  return readJsonFile(path, accountShape, "delete it and run `tapfleet agent setup`");
}

export async function createAccount(
  path: string,
  written: { username: string; password: string },
): Promise<Account> {
  const username = checkName("username", written.username);
  if (written.password.length < minPasswordLength) {
    throw invalid("password", `must be at least ${minPasswordLength} characters long`);
  }
  const salt = randomBytes(16).toString("hex");
  const hash = (await derive(written.password, { salt, rounds })).toString("hex");
  const account: Account = {
    version: 1,
    username,
    algorithm: "pbkdf2-hmac-sha256",
    rounds,
    salt,
    hash,
  };
  await writeJsonFile(path, account);
  return account;
}

export async function requirePassword(account: Account, password: string): Promise<void> {
  if (timingSafeEqual(await derive(password, account), Buffer.from(account.hash, "hex"))) return;
  throw new TapfleetError(
    "unauthenticated",
    `that is not the password of the local account "${account.username}"`,
  );
}

function derive(password: string, cost: Pick<Account, "salt" | "rounds">): Promise<Buffer> {
  return promisify(pbkdf2)(
    password.normalize(),
    Buffer.from(cost.salt, "hex"),
    cost.rounds,
    32,
    "sha256",
  );
}
