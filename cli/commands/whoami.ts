import { type Command, Option } from "commander";
import { TapfleetError } from "../../core/error.js";
import { pinOf } from "../../core/pin.js";
import { GetCallerResponseSchema } from "../../gen/tapfleet/v1/access_service_pb.js";
import { limitsOf, roleOf, siteNamer } from "../access/grants.js";
import { fetchPin } from "../access/trust.js";
import { defineAction } from "../calls.js";
import { named } from "../format.js";
import { print, printFields, printJson } from "../output.js";

interface WhoamiFlags {
  json?: boolean;
  pin?: boolean;
  authority?: boolean;
}

export function define(command: Command): void {
  command
    .addOption(new Option("--pin", "print only the pin that --ca takes").conflicts("authority"))
    .option("--authority", "print only the server's own certificate authority, in PEM")
    .addOption(
      new Option("--json", "print the reply as protobuf JSON").conflicts(["pin", "authority"]),
    );
  defineAction(command, async (client, flags: WhoamiFlags) => {
    if (flags.pin || flags.authority) {
      const { certificate } = await client.access.getAuthority({});
      if (!certificate) {
        throw new TapfleetError(
          "failed_precondition",
          `${client.url} has no certificate authority of its own, so there is nothing to pin`,
        );
      }
      return print(...(flags.pin ? [pinOf(certificate)] : certificate.trim().split(/\r?\n/)));
    }

    const reply = await client.access.getCaller({});
    if (flags.json) return printJson(GetCallerResponseSchema, reply);
    printFields({
      Caller: named(reply.caller),
      Tenant: named(reply.tenant),
      Role: roleOf(reply.access),
      Sites: (await siteNamer(client))(reply.access),
      Limits: limitsOf(reply),
      Server: client.url,
      Pin: await fetchPin(client),
    });
  });
}
