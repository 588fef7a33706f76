import type { Command } from "commander";
import { FleetService } from "../../gen/tapfleet/v1/fleet_service_pb.js";
import { defineCall } from "../calls.js";
import { printFields } from "../output.js";

export function defineCounts(parent: Command): void {
  defineCall(
    parent
      .command("counts")
      .description("count hosts and devices, leaving out unpaired and retired ones")
      .option("--site <site>", "only in this site"),
    FleetService.method.getFleetCounts,
    ({ fleet }, given) => fleet.getFleetCounts(given),
    ({ hosts, devices }) => printFields({ Hosts: summarize(hosts), Devices: summarize(devices) }),
  );
}

function summarize(counts: Record<string, number>): string {
  const total = Object.values(counts).reduce((sum, count) => sum + count, 0);
  const parts = Object.entries(counts).map(([state, count]) => `${count} ${state}`);
  return total === 0 ? "0" : `${total} (${parts.join(", ")})`;
}
