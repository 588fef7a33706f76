import type { Command } from "commander";
import { resetLocally, unpair } from "../../../agent/enrollment/unpair.js";
import { readAccount, requirePassword } from "../../../agent/state/account.js";
import { TapfleetError } from "../../../core/error.js";
import { printTransition } from "../../fleet/transitions.js";
import { print, remark } from "../../output.js";
import { readPassword } from "../../prompt.js";
import { addAgentFlags, hostKeys, settingsOf, suggest } from "./flags.js";

interface UnpairOptions {
  reason?: string;
  localOnly?: boolean;
  passwordStdin?: boolean;
}

export function defineUnpair(command: Command): void {
  command
    .option("--reason <text>", "for the audit log")
    .option("--local-only", "erase the identity without telling the server")
    .option("--password-stdin", "read the local account's password from standard input");
  addAgentFlags(command, hostKeys).action(async (options: UnpairOptions) => {
    const settings = settingsOf(command);
    const account = await readAccount(settings.accountPath);
    if (!account) {
      throw new TapfleetError(
        "failed_precondition",
        `this host has no local account; run \`${suggest(command, "setup")}\` first`,
      );
    }
    await requirePassword(
      account,
      await readPassword(options, `Password of the local account "${account.username}"`),
    );

    if (options.localOnly) {
      const hostId = await resetLocally(settings);
      print("local reset; server revocation pending");
      return remark(`Have an administrator run: tapfleet host unpair ${hostId ?? "HOST"}`);
    }
    try {
      const { hostId, mode, transition } = await unpair(settings, options.reason ?? "");
      print(
        `The server has unpaired ${hostId}${mode === "enrolled" ? ", and its secret is erased" : ""}`,
      );
      printTransition(transition);
    } catch (error) {
      if (
        !(error instanceof TapfleetError) ||
        !["unavailable", "deadline_exceeded", "unauthenticated"].includes(error.code)
      )
        throw error;
      const advice =
        "Nothing was erased. Try again, or pass --local-only to reset this host without the server.";
      throw new TapfleetError(error.code, `${error.message}\n${advice}`);
    }
  });
}
