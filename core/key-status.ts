import { timestampMs } from "@bufbuild/protobuf/wkt";
import type { ApiKey } from "../gen/tapfleet/v1/access_service_pb.js";

/** For display, by the reader's own clock. */
export function keyStatus({ revokedAt, expiresAt }: ApiKey): "active" | "expired" | "revoked" {
  if (revokedAt) return "revoked";
  return expiresAt && timestampMs(expiresAt) <= Date.now() ? "expired" : "active";
}
