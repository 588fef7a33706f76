import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { readOwnIdentity } from "../../agent/state/identity.js";
import { TapfleetError } from "../../core/error.js";
import { Role } from "../../gen/tapfleet/v1/access_service_pb.js";
import { newInstance } from "../support/scripted-host.js";
import type { Scene } from "./faults.js";
import { startAgent } from "./rig/fleet.js";
import { insist, insistOnce, insistOnSecret, until } from "./rig/patience.js";

const racers = 6;

export async function suspend(scene: Scene) {
  const revocation = await revoke(scene, "suspendHost", "host.suspended");
  await sleep(scene.durationMs);
  revocation.to = performance.now();
  await transition(scene, "resumeHost", "host.resumed");
}

/** The agent has to exit by itself. It then enrolls again as the same host. */
export async function unpair(scene: Scene) {
  const { fleet, host, ledger } = scene;
  const identity = await readOwnIdentity(join(host.stateDir, "identity.json"));
  const token = ledger.noteSecret(identity?.secrets.current ?? "");
  const exits = host.program.exits.length;
  const revocation = await revoke(scene, "unpairHost", "host.unpaired");
  for (const { client } of fleet.servers) {
    if (await isAccepted(() => client.enrollment.getEnrollment({}, { token })))
      ledger.violate(6, `the secret of ${host.name} was accepted after it was unpaired`);
  }
  await until("an unpaired agent to exit", () => host.program.exits.length > exits);
  await host.program.kill();
  revocation.to = performance.now();
  host.program.env["HOST_AGENT_ENROLLMENT_TOKEN"] = await fleet.newToken(identity?.hostId);
  await startAgent(host.program);
}

export async function raceEnrollments({ fleet, ledger }: Scene) {
  const token = await fleet.newToken();
  const enrolled = await Promise.all(
    Array.from({ length: racers }, (_, index) => {
      const { secret, request } = newInstance();
      ledger.noteSecret(secret);
      const client = fleet.servers[index % fleet.servers.length]?.client ?? fleet.admin;
      const displayName = `racer-${request.instanceId}`;
      return isAccepted(() =>
        client.enrollment.enrollHost({ ...request, token, displayName }, { token: "" }),
      );
    }),
  );
  const count = enrolled.filter(Boolean).length;
  if (count !== 1) ledger.violate(4, `one enrollment token made ${count} hosts`);
}

/** A new tenant's administrator asks for what belongs to the first tenant. */
export async function intrude({ fleet: { admin }, callers, host, ledger }: Scene) {
  const tenant = `tenant-${randomUUID()}`;
  await insistOnce((key) => admin.access.createTenant({ name: tenant, ...key }));
  const access = { role: Role.TENANT_ADMIN };
  const { token } = await insistOnSecret(() =>
    admin.access.createApiKey({ tenant, name: randomUUID(), access }),
  );
  ledger.noteSecret(token);
  const [holder] = await callers.submit({});
  const { hostId } = (await readOwnIdentity(join(host.stateDir, "identity.json"))) ?? {};
  const calls = {
    "read a task": () => admin.tasks.getTask({ taskId: holder?.id }, { token }),
    "cancelled a task": () => admin.tasks.cancelTask({ taskId: holder?.id }, { token }),
    "read a host": () => admin.fleet.getHost({ host: hostId ?? host.name }, { token }),
  };
  for (const [deed, call] of Object.entries(calls))
    if (await isAccepted(call)) ledger.violate(5, `another tenant ${deed}`);
}

type Transition = "suspendHost" | "resumeHost" | "unpairHost";

async function revoke(scene: Scene, method: Transition, type: string) {
  const never = { from: Infinity, to: Infinity };
  const revocation = { host: scene.host.name, askedAt: performance.now(), ...never };
  scene.ledger.revocations.push(revocation);
  await transition(scene, method, type);
  revocation.from = performance.now();
  return revocation;
}

async function transition({ fleet, host, ledger }: Scene, method: Transition, type: string) {
  const reason = randomUUID();
  await insistOnce<unknown>((key) =>
    fleet.admin.fleet[method]({ host: host.name, reason, ...key }),
  );
  ledger.promisedEvents.push({ type, reason });
}

function isAccepted(call: () => Promise<unknown>) {
  const refusals = ["unauthenticated", "permission_denied", "not_found", "already_exists"];
  return insist(call).then(
    () => true,
    (error) => {
      if (error instanceof TapfleetError && refusals.includes(error.code)) return false;
      throw error;
    },
  );
}
