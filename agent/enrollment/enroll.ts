import { randomUUID } from "node:crypto";
import { hostname } from "node:os";
import { createTapfleetClient } from "../../client/client.js";
import { invalid, TapfleetError } from "../../core/error.js";
import { digestOf, newSecret } from "../../core/secrets.js";
import type { AgentSettings } from "../settings.js";
import { noteDeviceIds } from "../state/devices.js";
import { eraseIdentity, type Identity, readIdentity, writeIdentity } from "../state/identity.js";
import { machineFingerprint } from "../state/machine.js";
import {
  addressOf,
  askServer,
  enrolledMembership,
  type Membership,
  staticMembership,
} from "./membership.js";

export interface EnrollOptions {
  /** The host's name where the settings give none. */
  defaultName?: string;
  /** Enrolls on the authority of a signed-in user, in place of a token. */
  user?: { token: string; site: string };
  /**
   * Someone has asked for an enrollment just now, so a host that was unpaired starts afresh even
   * with no token. A mere restart must not undo an unpair.
   */
  requested?: boolean;
}

/** Gives the host's membership, enrolling first if it has none. The caller holds the state folder. */
export async function ensureEnrolled(
  settings: AgentSettings,
  options: EnrollOptions = {},
): Promise<Membership> {
  const fixed = staticMembership(settings);
  if (fixed) return fixed;

  const token = settings.enrollment?.token ?? "";
  const tokenDigest = token ? digestOf(token) : undefined;
  const machine = await machineFingerprint();
  let saved = await readIdentity(settings.identityPath);
  if (saved?.machine && machine && saved.machine !== machine) {
    throw invalid(
      settings.identityPath,
      "was made on another machine, and two cannot share an identity; run `tapfleet agent unpair --local-only`, then enroll this one",
    );
  }

  if (saved?.hostId) {
    const membership = enrolledMembership(settings, { ...saved, hostId: saved.hostId });
    const hasNewToken = tokenDigest !== undefined && tokenDigest !== saved.tokenDigest;
    if (!hasNewToken && !options.requested) return membership;
    if (await isStillEnrolled(membership, options)) {
      if (!options.requested) return membership;
      if (hasNewToken || options.user) throw alreadyEnrolled(membership);
      const updated = {
        ...saved,
        ...membership.address,
        hostId: saved.hostId,
        displayName: membership.displayName,
      };
      await writeIdentity(settings.identityPath, updated);
      return enrolledMembership(settings, updated);
    }
    await eraseIdentity(settings.identityPath);
    saved = { ...saved, ...newInstance(settings) };
  }

  const address = addressOf(settings, saved);
  const { instanceId, secrets, secretStore } = saved ?? newInstance(settings);
  const displayName = settings.displayName ?? saved?.displayName;
  const identity = {
    ...address,
    instanceId,
    secrets,
    secretStore,
    machine,
    displayName,
    tokenDigest,
  };
  // Saved first: if the reply is lost, asking again with the same two finds the same host.
  await writeIdentity(settings.identityPath, identity);

  const client = createTapfleetClient({ ...address, token: options.user?.token });
  const { host } = await client.enrollment
    .enrollHost({
      token,
      instanceId,
      secretDigest: digestOf(secrets.current),
      displayName: displayName ?? options.defaultName ?? hostname(),
      site: options.user?.site,
      machine,
    })
    .finally(() => client.close());
  const enrolled = { ...identity, hostId: host?.id ?? "" };
  await noteDeviceIds(settings.stateDir, new Map());
  await writeIdentity(settings.identityPath, enrolled);
  return enrolledMembership(settings, enrolled);
}

function newInstance({
  secretStore,
}: AgentSettings): Pick<Identity, "instanceId" | "secrets" | "secretStore"> {
  return { instanceId: randomUUID(), secrets: { current: newSecret("host") }, secretStore };
}

/** An identity is given up only on the server's word that it is dead. */
async function isStillEnrolled(membership: Membership, options: EnrollOptions): Promise<boolean> {
  try {
    await askServer(membership);
    return true;
  } catch (error) {
    if (!(error instanceof TapfleetError)) throw error;
    if (error.code === "unauthenticated") return false;
    if (!options.requested) throw error;
    const advice =
      "if it has moved, pass --url; if it is gone, run `tapfleet agent unpair --local-only` first";
    throw new TapfleetError(
      error.code,
      `this agent is enrolled with a server that did not answer: ${error.message}; ${advice}`,
    );
  }
}

function alreadyEnrolled({ hostId, address }: Membership): TapfleetError {
  return new TapfleetError(
    "already_exists",
    `this agent is already enrolled with ${address.url} as ${hostId}; run \`tapfleet agent unpair\` first, or use another --state-dir`,
  );
}
