import type { MessageInitShape } from "@bufbuild/protobuf";
import { invalid } from "../../core/error.js";
import { limits } from "../../core/limits.js";
import {
  type HeartbeatRequest,
  type HeartbeatResponseSchema,
  RenewalVerdict,
} from "../../gen/tapfleet/v1/host_service_pb.js";
import { loseLeases, openLeases, renewLeases } from "../dispatch/leases.js";
import { requireServableAgent } from "../operations/agent-versions.js";
import { watchedDeviceIds } from "../relay/frames.js";
import type { HostRow } from "../storage/rows.js";
import type { Transaction } from "../storage/transaction.js";
import { cancelReasons } from "../tasks/cancel.js";
import { storeReports } from "./device-reports.js";
import { type HostCaller, lockOwnHost } from "./host-caller.js";
import { timingOf } from "./processes.js";

type Reply = MessageInitShape<typeof HeartbeatResponseSchema>;

const maxEntries = 20 * limits.devicesPerHost;

export async function heartbeat(
  tx: Transaction,
  caller: HostCaller,
  request: HeartbeatRequest,
): Promise<Reply> {
  if (request.devices.length + request.attemptIds.length > maxEntries) {
    throw invalid("devices, attempt_ids", `a heartbeat holds at most ${maxEntries} entries`);
  }
  const host = await lockOwnHost(tx, caller, {
    processNumber: request.processNumber,
    evenSuspended: true,
  });
  // The server may have been upgraded since this agent started.
  requireServableAgent(host.agent_version, tx.settings.oldestAgent);
  return {
    ...(await storeReports(tx, host, request)),
    ...(await reviewLeases(tx, host, request.attemptIds)),
    streamNumber: host.stream_number,
    suspended: host.lifecycle === "suspended",
    rotationRequired: host.rotation_required === 1,
    timing: timingOf(tx.settings),
    watchedDeviceIds: await watchedDeviceIds(tx, host.id),
  };
}

async function reviewLeases(
  tx: Transaction,
  host: HostRow,
  attemptIds: string[],
): Promise<Pick<Reply, "renewals" | "unnamedLeases">> {
  const wanted = new Set(attemptIds);
  const open = await openLeases(tx, { host_id: host.id });
  const named = open.filter((lease) => wanted.has(lease.holder_id));
  const unnamed = open.filter((lease) => !wanted.has(lease.holder_id));

  await renewLeases(tx, named);
  // Only an earlier process's leases end for being left out: this process may have built its
  // heartbeat before a claim's reply reached it.
  const orphans = unnamed.filter((lease) => lease.process_number !== host.process_number);
  await loseLeases(tx, orphans, "its agent restarted");

  const cancelled = await cancelReasons(
    tx,
    named.map((lease) => lease.work_id),
  );
  const held = new Map(named.map((lease) => [lease.holder_id, lease]));
  return {
    renewals: attemptIds.map((attemptId) => {
      const lease = held.get(attemptId);
      if (!lease) return { attemptId, verdict: RenewalVerdict.DROP, reason: "its lease was ended" };
      const reason = cancelled.get(lease.work_id);
      const verdict = reason ? RenewalVerdict.CANCEL : RenewalVerdict.RENEWED;
      return { attemptId, verdict, reason, deadlineMs: Math.max(0, lease.deadline_at - tx.nowMs) };
    }),
    unnamedLeases: unnamed
      .filter((lease) => !orphans.includes(lease))
      .map((lease) => ({ attemptId: lease.holder_id, claimId: lease.claim_id })),
  };
}
