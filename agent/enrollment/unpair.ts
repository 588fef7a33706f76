import { TapfleetError } from "../../core/error.js";
import { ErrorReason } from "../../gen/tapfleet/v1/error_pb.js";
import type { AgentSettings } from "../settings.js";
import { noteDeviceIds } from "../state/devices.js";
import { lockStateFolder } from "../state/folder-lock.js";
import { eraseIdentity, readIdentity } from "../state/identity.js";
import {
  callAsHost,
  enrolledMembership,
  hasReason,
  type Membership,
  staticMembership,
} from "./membership.js";

/** The membership that is there, if any. It never enrolls. */
export async function findMembership(settings: AgentSettings): Promise<Membership | undefined> {
  const fixed = staticMembership(settings);
  if (fixed) return fixed;
  const identity = await readIdentity(settings.identityPath);
  return identity?.hostId
    ? enrolledMembership(settings, { ...identity, hostId: identity.hostId })
    : undefined;
}

/** Local secrets go only once the server has confirmed: without them, nobody here could ask again. */
export async function unpair(settings: AgentSettings, reason: string): Promise<Membership> {
  const membership = await findMembership(settings);
  if (!membership) {
    throw new TapfleetError(
      "failed_precondition",
      `no host is enrolled in ${settings.stateDir}, so there is nothing to unpair`,
    );
  }
  try {
    await callAsHost(membership, (client) => client.enrollment.unpairSelf({ reason }));
  } catch (error) {
    // This too is the server's word, and is what a repeat of a call whose reply was lost gets.
    if (!hasReason(error, ErrorReason.CREDENTIAL_REVOKED)) throw error;
  }
  if (membership.mode === "enrolled") await forget(settings);
  return membership;
}

/** Forgets the identity without telling the server. Gives the host's id, if it could still be read. */
export async function resetLocally(settings: AgentSettings): Promise<string | undefined> {
  if (staticMembership(settings)) {
    throw new TapfleetError(
      "failed_precondition",
      "a static host keeps no secret here; unset HOST_AGENT_HOST_ID and HOST_AGENT_TOKEN",
    );
  }
  const lock = await lockStateFolder(settings);
  try {
    const identity = await readIdentity(settings.identityPath).catch(() => undefined);
    await forget(settings);
    return identity?.hostId;
  } finally {
    await lock.release();
  }
}

async function forget(settings: AgentSettings): Promise<void> {
  await eraseIdentity(settings.identityPath);
  await noteDeviceIds(settings.stateDir, new Map());
}
