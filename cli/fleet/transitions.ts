import type { Command } from "commander";
import { LifecycleSchema, type Transition } from "../../gen/tapfleet/v1/fleet_pb.js";
import { FleetService } from "../../gen/tapfleet/v1/fleet_service_pb.js";
import { defineCall } from "../calls.js";
import { word } from "../format.js";
import { printFields } from "../output.js";

type TransitionRpc =
  | `${"suspend" | "resume" | "unpair" | "retire" | "transfer"}${"Host" | "Device"}`
  | "reenrollDevice";

export function defineTransition(command: Command, rpc: TransitionRpc): void {
  defineCall(
    command,
    FleetService.method[rpc],
    ({ fleet }, given) => fleet[rpc](given),
    ({ transition }) => printTransition(transition),
  );
}

export function printTransition(transition: Transition | undefined): void {
  if (!transition) return;
  const { from, to } = transition;
  printFields({
    Lifecycle: `${word(LifecycleSchema, from)} -> ${word(LifecycleSchema, to)}`,
    "Closed epoch": transition.closedEpochId,
    "Opened epoch": transition.openedEpochId,
    Devices: transition.deviceIds.join(" "),
    "Revoked credentials": transition.revokedCredentialIds.join(" "),
    "Revoked tokens": transition.revokedTokenIds.join(" "),
    "Ended leases": transition.endedLeaseIds.join(" "),
    "Cancelled tasks": transition.cancelledTaskIds.join(" "),
  });
}
