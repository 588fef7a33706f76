import type { Command } from "commander";
import { askServer } from "../../../agent/enrollment/membership.js";
import { findMembership } from "../../../agent/enrollment/unpair.js";
import { machineFingerprint } from "../../../agent/state/machine.js";
import { enumName } from "../../../core/enum-names.js";
import { TapfleetError } from "../../../core/error.js";
import { GetEnrollmentResponseSchema } from "../../../gen/tapfleet/v1/enrollment_service_pb.js";
import {
  ConnectivitySchema,
  EnrollmentMethodSchema,
  HealthSchema,
  LifecycleSchema,
} from "../../../gen/tapfleet/v1/fleet_pb.js";
import { print, printFields, printJson, printTable, relativeTime } from "../../output.js";
import { addAgentFlags, hostKeys, settingsOf, suggest } from "./flags.js";

const modes = {
  static: "static (HOST_AGENT_HOST_ID and HOST_AGENT_TOKEN)",
  enrolled: "enrolled (the identity file)",
};

export function defineStatus(command: Command): void {
  command.option("--json", "print the server's reply as protobuf JSON");
  addAgentFlags(command, hostKeys).action(async (options: { json?: boolean }) => {
    const membership = await findMembership(settingsOf(command));
    const local = {
      Mode: membership && modes[membership.mode],
      Server: membership?.address.url,
      Machine: await machineFingerprint(),
    };
    // Local files cannot say where the host stands, so without the server's answer nothing does.
    const view = await (
      membership ? askServer(membership) : Promise.reject(notEnrolled(command))
    ).catch((error: unknown) => {
      if (!options.json) printFields({ ...local, Host: membership?.hostId });
      throw error;
    });
    if (options.json) return printJson(GetEnrollmentResponseSchema, view);

    const { host, devices } = view;
    if (!host) return;
    printFields({
      ...local,
      Host: `${host.name} (${host.id})`,
      Site: `${host.tenant?.name}/${host.site?.name}`,
      "Enrolled by": enumName(EnrollmentMethodSchema, host.enrollmentMethod),
      Epoch: host.epochId,
      Lifecycle: enumName(LifecycleSchema, host.lifecycle),
      Connectivity: enumName(ConnectivitySchema, host.connectivity),
      Health: [enumName(HealthSchema, host.health), host.healthReason].filter(Boolean).join(": "),
      "Last heartbeat": relativeTime(host.lastHeartbeatAt),
    });
    if (devices.length === 0) return;
    print("");
    printTable(devices, {
      DEVICE: (device) => device.localName,
      ID: (device) => device.id,
      LIFECYCLE: (device) => enumName(LifecycleSchema, device.lifecycle),
      CONNECTIVITY: (device) => enumName(ConnectivitySchema, device.connectivity),
      HEALTH: (device) =>
        [enumName(HealthSchema, device.health), device.healthReason].filter(Boolean).join(": "),
    });
  });
}

function notEnrolled(command: Command): TapfleetError {
  return new TapfleetError(
    "failed_precondition",
    `this host is not enrolled; run \`${suggest(command, "setup --join STRING")}\``,
  );
}
