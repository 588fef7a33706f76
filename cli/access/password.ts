import type { Command } from "commander";
import type { TapfleetClient } from "../../client/client.js";
import { invalid } from "../../core/error.js";
import { AccessService } from "../../gen/tapfleet/v1/access_service_pb.js";
import { defineCall } from "../calls.js";
import { print } from "../output.js";
import { type PasswordFlags, readPassword } from "../prompt.js";

const rpc = AccessService.method;

export function definePasswords(user: Command): void {
  defineCall(
    user
      .command("password")
      .description("change your own password")
      .option("--password-stdin", "read the old one and the new one, a line each"),
    rpc.changePassword,
    changeOwn,
    () => print("Your password is changed, and you are signed out everywhere else."),
  );
  defineCall(
    user
      .command("set-password <user>")
      .description("set someone's password, as an administrator")
      .option("--password-stdin", "read it from standard input"),
    rpc.updateUser,
    async ({ access }, given: PasswordFlags) =>
      access.updateUser({
        ...given,
        password: await readPassword({ ...given, isNew: true }, "New password"),
      }),
    (reply) => print(`${reply.user?.name} has a new password, and is signed out everywhere.`),
  );
}

async function changeOwn(
  { access }: TapfleetClient,
  flags: PasswordFlags,
): ReturnType<TapfleetClient["access"]["changePassword"]> {
  const first = await readPassword(flags, "Old password");
  const [oldPassword, newPassword, ...more] = flags.passwordStdin
    ? first.split(/\r?\n/)
    : [first, await readPassword({ isNew: true }, "New password")];
  if (newPassword === undefined || more.length > 0)
    throw invalid("--password-stdin", "takes two lines: the old password, then the new one");
  return access.changePassword({ oldPassword, newPassword });
}
