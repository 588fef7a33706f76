import type { Command } from "commander";
import type { Lease } from "../../gen/tapfleet/v1/fleet_pb.js";
import { FleetService } from "../../gen/tapfleet/v1/fleet_service_pb.js";
import { defineCall, defineList } from "../calls.js";
import { named, utcTime } from "../format.js";
import { printFields } from "../output.js";

const rpc = FleetService.method;

export function define(lease: Command): void {
  defineList(
    lease
      .command("list")
      .description("list leases, newest first")
      .option("--device <device>", "only on this device")
      .option("--all", "include ended ones: who had which phone when"),
    rpc.listLeases,
    {
      call: ({ fleet }, given: { all?: boolean }) =>
        fleet.listLeases({ ...given, includeEnded: given.all }),
      rowsOf: (reply) => reply.leases,
      columns: {
        ID: (row) => row.id,
        DEVICE: (row) => row.device?.name,
        HOLDER: (row) => row.caller?.name,
        TASK: (row) => row.taskId,
        STARTED: (row) => utcTime(row.startedAt),
        ENDED: (row) => utcTime(row.endedAt),
        STATE: stateOf,
      },
      empty: "No leases found. --all includes ended ones.",
      defaultLimit: 1000,
    },
  );
  defineCall(
    lease.command("get <leaseId>").description("show a lease"),
    rpc.getLease,
    ({ fleet }, given) => fleet.getLease(given),
    printLease,
  );
  defineCall(
    lease.command("release <leaseId>").description("free a device by force; its attempt is lost"),
    rpc.releaseLease,
    ({ fleet }, given) => fleet.releaseLease(given),
    printLease,
  );
}

function stateOf(lease: Lease): string {
  if (lease.endedAt) return `ended: ${lease.endReason}`;
  return lease.overdue ? "overdue" : "held";
}

function printLease({ lease }: { lease?: Lease }): void {
  if (!lease) return;
  printFields({
    Lease: lease.id,
    State: stateOf(lease),
    Device: named(lease.device),
    Host: lease.hostId,
    Epoch: lease.epochId,
    Holder: named(lease.caller),
    Task: lease.taskId,
    Attempt: lease.attemptId,
    Fence: String(lease.fence),
    Started: utcTime(lease.startedAt),
    Expires: lease.endedAt ? "" : utcTime(lease.expiresAt),
    Deadline: utcTime(lease.deadlineAt),
    Ended: utcTime(lease.endedAt),
  });
}
