import type { ReactNode } from "react";
import {
  type EnrollmentToken,
  type Host,
  TokenStatus,
  TokenStatusSchema,
} from "../../gen/tapfleet/v1/fleet_pb.js";
import { api } from "../api/clients.js";
import { usePolled } from "../api/queries.js";
import { LinkTo } from "../ui/links.js";
import { Card } from "../ui/page.js";
import { Status } from "../ui/status.js";
import { Table } from "../ui/table.js";
import { When } from "../ui/time.js";
import { NewToken, RevokeToken } from "./join-command.js";

interface Pending {
  id: string;
  host?: Host;
  token: EnrollmentToken | undefined;
}

/** Hosts that have yet to enroll, and unused tokens that any host may redeem. */
export function PendingHosts({ hosts, site }: { hosts: Host[]; site: string }): ReactNode {
  const { data, error } = usePolled(["tokens", site], () =>
    api.fleet.listEnrollmentTokens({ site, limit: 1000 }),
  );
  const tokens = data?.tokens ?? [];
  const rows: Pending[] = [
    ...hosts.map((host) => ({
      id: host.id,
      host,
      token: tokens.find(({ hostId }) => hostId === host.id),
    })),
    ...tokens
      .filter(({ hostId, status }) => !hostId && status === TokenStatus.UNUSED)
      .map((token) => ({ id: token.id, token })),
  ];
  if (rows.length === 0) return null;
  return (
    <Card title="Waiting to enroll">
      <Table
        listing={{ rows, error }}
        empty=""
        columns={{
          Host: ({ host }) => (host ? <LinkTo kind="host" of={host} /> : "Any host"),
          Site: ({ host, token }) => (host ?? token)?.site?.name,
          Token: ({ token }) => <Status of={TokenStatusSchema} value={token?.status ?? 0} pill />,
          Expires: ({ token }) => (
            <When at={token?.status === TokenStatus.REVOKED ? undefined : token?.expiresAt} />
          ),
          "": ({ host, token }) => (
            <>
              {host && <NewToken host={host} label="Regenerate" />}
              {token?.status === TokenStatus.UNUSED && <RevokeToken token={token} />}
            </>
          ),
        }}
      />
    </Card>
  );
}
