import { invalid, TapfleetError } from "../../core/error.js";
import { newId } from "../../core/ids.js";
import { checkName } from "../../core/names.js";
import { checkDigest, digestOf } from "../../core/secrets.js";
import type { EnrollHostRequest } from "../../gen/tapfleet/v1/enrollment_service_pb.js";
import { ErrorReason } from "../../gen/tapfleet/v1/error_pb.js";
import { insertCredential } from "../access/credentials.js";
import type { Principal } from "../access/scope.js";
import { chooseSite, holdSite, insertSite } from "../access/sites.js";
import { countTry } from "../access/throttle.js";
import { record } from "../events/record.js";
import { lockHostById } from "../fleet/look-up.js";
import { hostRevoked } from "../hosts/host-caller.js";
import { activateHost, newHost, ownerOf } from "../lifecycle/hosts.js";
import { transition } from "../lifecycle/transitions.js";
import { throttles } from "../limits/failed-tries.js";
import type { HostRow, MethodName, Owned, TokenRow } from "../storage/rows.js";
import type { Transaction } from "../storage/transaction.js";
import { siteFromSettings, tenantFromSettings } from "./from-settings.js";
import { tokenStatus } from "./tokens.js";

const newTokenAdvice = "get a new one with `tapfleet token create`";

/** `user` is whoever signed the call, if anyone did. Nothing else in the request proves anything. */
export async function enrollHost(
  tx: Transaction,
  user: Principal | undefined,
  request: EnrollHostRequest,
): Promise<HostRow> {
  if (!/^[\w-]{16,100}$/.test(request.instanceId)) {
    throw invalid("instance_id", "must be 16 to 100 letters, digits, _ or -, such as a UUID");
  }
  checkDigest("secret_digest", request.secretDigest);
  const name = checkName("display_name", request.displayName || "host");
  await tx.lockName(`enroll:${request.instanceId}`);

  const token = request.token
    ? await readToken(tx, { digest: digestOf(request.token) })
    : undefined;
  const repeated = await findEarlierEnrollment(tx, request, token);
  if (repeated) return repeated;

  const agent = { id: newId("host"), name, agent_name: name, instance_id: request.instanceId };
  const create = async (owner: Owned, method: MethodName): Promise<HostRow> => {
    const unborn = newHost(tx, { ...agent, ...owner, enrollment_method: method });
    return (await transition<HostRow>(tx, unborn, { event: "enroll", reason: "" })).row;
  };
  if (!user) tx.origin = { ...tx.origin, actor: { id: token?.host_id ?? agent.id, name } };

  let host: HostRow;
  if (token) {
    const target = await spendToken(tx, token, request);
    const owner = { tenant_id: token.tenant_id, site_id: token.site_id };
    host = target
      ? await activateHost(tx, target, {
          ...owner,
          agent_name: name,
          instance_id: request.instanceId,
        })
      : await create(owner, "token");
    await tx.from("enrollment_tokens").where("id", token.id).update({ host_id: host.id });
    record(
      tx,
      "token.used",
      { ...token, host_id: host.id, epoch_id: host.epoch_id },
      { from: "unused", to: "used" },
    );
  } else if (user) {
    host = await create(ownerOf(await chooseSite(tx, user, request.site)), "user");
  } else {
    host = await create(await selfServiceSite(tx, request, agent.id), "self_service");
  }
  await insertCredential(tx, { digest: request.secretDigest, host_id: host.id });
  return host;
}

/** An agent that never got its reply asks again, with the instance id and secret that it saved. */
async function findEarlierEnrollment(
  tx: Transaction,
  request: EnrollHostRequest,
  token: TokenRow | undefined,
): Promise<HostRow | undefined> {
  const host = await tx.from("hosts").where("instance_id", request.instanceId).first();
  const credential = await tx.from("credentials").where("digest", request.secretDigest).first();
  if (credential?.host_id && credential.revoked_at !== null && credential.rotated_at === null) {
    throw hostRevoked();
  }
  if (!host) return undefined;
  if (credential?.host_id !== host.id || credential.revoked_at !== null) {
    throw new TapfleetError(
      "already_exists",
      "this instance is already enrolled, with another secret; enroll with a new state folder",
    );
  }
  if (token && token.used_by_instance !== request.instanceId) {
    // It may have been given a second token since, which stays unspent.
    requireUnused(tx, token);
    if (token.site_id !== host.site_id || token.host_id !== null) {
      throw new TapfleetError(
        "already_exists",
        `this instance is already enrolled as ${host.id}, which this token is not for; unpair that host first`,
      );
    }
  }
  return host;
}

/** Marks the token as used, and gives the host that it is for, locked, if it is for one. */
async function spendToken(
  tx: Transaction,
  token: TokenRow,
  request: EnrollHostRequest,
): Promise<HostRow | undefined> {
  requireUnused(tx, token);
  if (token.expected_machine && token.expected_machine !== request.machine) {
    throw new TapfleetError(
      "permission_denied",
      `this enrollment token is for another machine; ${newTokenAdvice}`,
    );
  }
  const target = token.host_id ? await lockHostById(tx, token.host_id) : undefined;
  await holdSite(tx, token.site_id);
  const spent = await tx
    .from("enrollment_tokens")
    .where({ id: token.id, used_at: null, revoked_at: null })
    .update({ used_at: tx.nowMs, used_by_instance: request.instanceId });
  if (spent === 0) requireUnused(tx, await readToken(tx, { id: token.id }));
  return target;
}

async function readToken(tx: Transaction, match: Partial<TokenRow>): Promise<TokenRow> {
  const token = await tx.from("enrollment_tokens").where(match).first();
  if (token) return token;
  throw new TapfleetError(
    "unauthenticated",
    `this server does not know the enrollment token; ${newTokenAdvice}`,
    { field: "token" },
  );
}

function requireUnused(tx: Transaction, token: TokenRow): void {
  const status = tokenStatus(tx, token);
  if (status === "unused") return;
  const problem = {
    used: "has already enrolled a host",
    expired: "has expired",
    revoked: "was revoked",
  };
  throw new TapfleetError(
    status === "used" ? "already_exists" : "unauthenticated",
    `this enrollment token ${problem[status]}; ${newTokenAdvice}`,
    { field: "token" },
  );
}

async function selfServiceSite(
  tx: Transaction,
  request: EnrollHostRequest,
  hostId: string,
): Promise<Owned> {
  if (request.site) {
    throw new TapfleetError(
      "unauthenticated",
      "enrolling into a named site takes a signed-in user; run `tapfleet login` first",
    );
  }
  if (!tx.settings.selfService) {
    throw new TapfleetError(
      "permission_denied",
      "this server takes no host without an enrollment token; get one with `tapfleet token create`, or set CLOUD_SELF_SERVICE_ENROLLMENT_ENABLED=true on the server",
      { reason: ErrorReason.SELF_SERVICE_DISABLED },
    );
  }
  await countTry(tx, throttles.selfServiceAtAddress, tx.origin.address ?? "");
  await countTry(tx, throttles.selfService, "");
  if (tx.settings.selfServiceSite) {
    const site = await siteFromSettings(tx, "selfServiceSite", tx.settings.selfServiceSite);
    return ownerOf(await holdSite(tx, site.id));
  }
  // One site for each host, so that work which names one stranger's site reaches no other stranger.
  const tenantId = await tenantFromSettings(tx, "tenant");
  return ownerOf(
    await insertSite(tx, { tenantId, name: `self-service-${hostId.slice(-8)}`, isolated: true }),
  );
}
