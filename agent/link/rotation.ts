import { hasReason, TapfleetError } from "../../core/error.js";
import { digestOf, newSecret } from "../../core/secrets.js";
import { ErrorReason } from "../../gen/tapfleet/v1/error_pb.js";
import type { Link } from "./link.js";

const earlierKept = 4;

/** Makes the next secret, and saves it before anyone hears of it. */
export async function beginRotation({ membership }: Link): Promise<void> {
  const secrets = { ...membership.secrets, next: newSecret("host") };
  await membership.saveSecrets?.(secrets);
  membership.secrets = secrets;
}

/**
 * Takes a rotation from wherever it was cut off to its end. Until this returns, the saved secrets do
 * not say which of the two works, so it runs before anything draws conclusions from a refusal.
 */
export async function finishRotation(link: Link, signal: AbortSignal): Promise<void> {
  const { membership, client } = link;
  const { next } = membership.secrets;
  if (!next) return;
  try {
    await client.enrollment.rotateSecret({ secretDigest: digestOf(next) }, link.options(signal));
  } catch (error) {
    if (hasReason(error, ErrorReason.HOST_SUSPENDED)) return;
    // The server dropped this one before it was used, at a transfer say.
    if (error instanceof TapfleetError && error.code === "already_exists") {
      await beginRotation(link);
      return finishRotation(link, signal);
    }
    // The present secret is dead, so the next one has been used already.
    if (!hasReason(error, ErrorReason.SECRET_REPLACED)) throw error;
  }
  try {
    await client.enrollment.getEnrollment({}, { ...link.options(signal), token: next });
  } catch (error) {
    // Only the present secret can tell a dropped rotation from an unpaired host.
    if (hasReason(error, ErrorReason.CREDENTIAL_REVOKED)) return;
    throw error;
  }
  const { current, earlier = [] } = membership.secrets;
  membership.secrets = { current: next, earlier: [current, ...earlier].slice(0, earlierKept) };
  await membership.saveSecrets?.(membership.secrets);
  link.log.info("rotated the host's secret");
}

/**
 * A server that was restored from a backup may know only an earlier secret. If `refusal` says that
 * the present one is unknown, this rotates to it once more. Gives whether to try the call again.
 */
export async function repeatRotation(
  link: Link,
  refusal: unknown,
  signal: AbortSignal,
): Promise<boolean> {
  const isUnknown =
    hasReason(refusal, ErrorReason.UNSPECIFIED) &&
    (refusal as TapfleetError).code === "unauthenticated";
  const { current, earlier = [] } = link.membership.secrets;
  for (const token of isUnknown ? earlier : []) {
    try {
      const options = { ...link.options(signal), token };
      await link.client.enrollment.rotateSecret({ secretDigest: digestOf(current) }, options);
      link.log.warn("the server had forgotten this host's secret, and has been given it again");
      return true;
    } catch {
      // This one is as unknown, or was already dead when the backup was made.
    }
  }
  return false;
}
