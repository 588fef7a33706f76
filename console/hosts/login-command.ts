import { shellWord } from "../../core/shell-word.js";
import type { GetCallerResponse } from "../../gen/tapfleet/v1/access_service_pb.js";

/** Signs this caller in on another machine. `authorityPem` is empty if the server has none. */
export async function loginCommand(
  url: string,
  authorityPem: string,
  { caller, tenant, isKey }: GetCallerResponse,
): Promise<string> {
  const pin = authorityPem ? ["--ca", await pinOf(authorityPem)] : [];
  const who = isKey
    ? ["--key-stdin"]
    : ["--tenant", tenant?.name ?? "", "--username", caller?.name ?? ""];
  return ["tapfleet", "login", "--url", url, ...pin, ...who].map(shellWord).join(" ");
}

/** As `core/pin.ts` does, but with a browser's digest, which is asynchronous. */
async function pinOf(certificatePem: string): Promise<string> {
  const der = atob(certificatePem.replace(/-----[^-]+-----|\s/g, ""));
  const bytes = Uint8Array.from(der, (character) => character.charCodeAt(0));
  const digest = new Uint8Array(await crypto.subtle.digest("SHA-256", bytes));
  return `sha256:${Array.from(digest, (byte) => byte.toString(16).padStart(2, "0")).join("")}`;
}
