import type { Command } from "commander";
import { type EnrollmentToken, TokenStatusSchema } from "../../gen/tapfleet/v1/fleet_pb.js";
import { FleetService } from "../../gen/tapfleet/v1/fleet_service_pb.js";
import { defineCall, defineList } from "../calls.js";
import { addTokenOptions, printJoinString } from "../fleet/join-strings.js";
import { placeOf } from "../fleet/states.js";
import { relativeTime, utcTime, word } from "../format.js";
import { printFields } from "../output.js";

const rpc = FleetService.method;

export function define(token: Command): void {
  defineCall(
    addTokenOptions(token.command("create"))
      .description("print a join string that enrolls one host")
      .option("--host <host>", "for a pending, unpaired or reinstalled host, which keeps its ids"),
    rpc.createEnrollmentToken,
    ({ fleet }, given) => fleet.createEnrollmentToken(given),
    printJoinString,
  );
  defineList(
    token
      .command("list")
      .description("list tokens, newest first")
      .option("--site <site>", "only for this site"),
    rpc.listEnrollmentTokens,
    {
      call: ({ fleet }, given) => fleet.listEnrollmentTokens(given),
      rowsOf: (reply) => reply.tokens,
      columns: {
        ID: (row) => row.id,
        SITE: placeOf,
        STATUS: (row) => word(TokenStatusSchema, row.status),
        HOST: (row) => row.hostId,
        CREATED: (row) => relativeTime(row.createdAt),
        EXPIRES: (row) => (row.usedAt ? "" : relativeTime(row.expiresAt)),
      },
      empty: "No tokens. Make one: tapfleet token create",
      defaultLimit: 50,
    },
  );
  defineCall(
    token.command("get <tokenId>").description("show a token's status and expiry"),
    rpc.getEnrollmentToken,
    ({ fleet }, given) => fleet.getEnrollmentToken(given),
    printToken,
  );
  defineCall(
    token.command("revoke <tokenId>").description("revoke an unused token"),
    rpc.revokeEnrollmentToken,
    ({ fleet }, given) => fleet.revokeEnrollmentToken(given),
    printToken,
  );
}

function printToken({ token }: { token?: EnrollmentToken }): void {
  if (!token) return;
  printFields({
    Token: token.id,
    Site: placeOf(token),
    Status: word(TokenStatusSchema, token.status),
    Host: token.hostId,
    "Expected machine": token.expectedMachine,
    Created: utcTime(token.createdAt),
    Expires: utcTime(token.expiresAt),
    Used: utcTime(token.usedAt),
  });
}
