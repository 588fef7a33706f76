import { pages } from "../../core/pages.js";
import { type Host, Lifecycle } from "../../gen/tapfleet/v1/fleet_pb.js";
import { api } from "../api/clients.js";
import { type Listing, usePolled } from "../api/queries.js";

const sweepMs = 10_000;

export function isPending({ lifecycle }: Host): boolean {
  return lifecycle === Lifecycle.PENDING;
}

/** The list is oldest first, so where `loaded` is not all of it, most pending hosts lie beyond. */
export function usePendingHosts(loaded: Listing<Host>, site: string): Host[] {
  const rows = loaded.rows ?? [];
  const isPartial = loaded.more !== undefined;
  const { data = [] } = usePolled(
    ["pending hosts", site, isPartial],
    async () => (isPartial ? readPending(site) : []),
    sweepMs,
  );
  // What is loaded is polled more often, so it is the fresher.
  const ids = new Set(rows.map(({ id }) => id));
  return [...rows.filter(isPending), ...data.filter(({ id }) => !ids.has(id))];
}

async function readPending(site: string): Promise<Host[]> {
  const pending: Host[] = [];
  for await (const page of pages((cursor) => api.fleet.listHosts({ site, limit: 1000, cursor }))) {
    pending.push(...page.hosts.filter(isPending));
  }
  return pending;
}
