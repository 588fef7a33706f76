import type { Command } from "commander";
import { exitCodes } from "../../failure.js";
import { printPlainJson, printTable } from "../../output.js";
import { stopSignals } from "../../signals.js";
import { addAgentFlags, hostKeys, settingsOf } from "./flags.js";

interface DoctorFlags {
  exercise?: boolean;
  device?: string;
  json?: boolean;
}

export function defineDoctor(command: Command): void {
  command
    .option(
      "--exercise",
      "also try every WDA command that Tapfleet uses; the agent must be stopped",
    )
    .option("--device <name>", "check only this phone")
    .option("--json", "print the findings as JSON");
  addAgentFlags(command, hostKeys).action(
    async ({ exercise = false, device, json }: DoctorFlags) => {
      const { examine } = await import("../../../agent/doctor/doctor.js");
      const signal = stopSignals().first;
      const findings = await examine(settingsOf(command), { exercise, device, signal });
      if (findings.some(({ verdict }) => verdict === "failed")) process.exitCode = exitCodes.other;
      if (json) return printPlainJson({ findings });
      printTable(findings, {
        SUBJECT: (row) => row.subject,
        CHECK: (row) => row.check,
        RESULT: (row) => row.verdict,
        TIME: (row) => (row.latencyMs === undefined ? undefined : `${row.latencyMs} ms`),
        DETAIL: (row) => row.detail,
      });
    },
  );
}
