import type { MessageInitShape } from "@bufbuild/protobuf";
import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { Link } from "wouter";
import type { Event, EventFilterSchema } from "../../gen/tapfleet/v1/event_service_pb.js";
import { api } from "../api/clients.js";
import { useListing } from "../api/queries.js";
import { LinkTo } from "../ui/links.js";
import { Stacked } from "../ui/page.js";
import { Table } from "../ui/table.js";
import { exactTime } from "../ui/time.js";

interface EventTableProps {
  filter: MessageInitShape<typeof EventFilterSchema>;
  limit: number;
}

export function EventTable({ filter, limit }: EventTableProps): ReactNode {
  const listing = useListing(
    // A timestamp holds a bigint, which a key cannot.
    [
      "events",
      { ...filter, since: String(filter.since?.seconds), until: String(filter.until?.seconds) },
    ],
    (cursor) => api.events.listEvents({ filter, newestFirst: true, limit, cursor }),
    (page) => page.events,
  );
  return (
    <Table
      listing={listing}
      empty="No event matches. Try fewer filters."
      columns={{
        Event: ({ type, correlationId }) => (
          <Link
            href={`/audit?call=${encodeURIComponent(correlationId)}`}
            title="Show every event of this call"
          >
            {type}
          </Link>
        ),
        Change: (event) => <Stacked detail={event.reason}>{changeOf(event)}</Stacked>,
        ...(!filter.device && { Subject: (event: Event) => <Subject event={event} /> }),
        By: (event) => <Stacked>{event.actor?.name}</Stacked>,
        When: (event) => <time className="muted">{exactTime(event.occurredAt)}</time>,
      }}
    />
  );
}

function changeOf({ oldState, newState }: Event): string {
  return [oldState, newState].filter(Boolean).join(" → ");
}

function Subject({ event: { subjectId, deviceId, hostId } }: { event: Event }): ReactNode {
  if (subjectId === deviceId) return <Named kind="device" id={deviceId} />;
  if (subjectId === hostId) return <Named kind="host" id={hostId} />;
  return (
    <Stacked detail={deviceId && <Named kind="device" id={deviceId} />}>
      <Link href={`/audit?subject=${encodeURIComponent(subjectId)}`} className="id">
        {subjectId}
      </Link>
    </Stacked>
  );
}

/** An event holds only ids. One that has since left the caller's scope stays an id. */
function Named({ kind, id }: { kind: "device" | "host"; id: string }): ReactNode {
  const read = async (): Promise<string> =>
    kind === "host"
      ? ((await api.fleet.getHost({ host: id })).host?.name ?? "")
      : ((await api.fleet.getDevice({ device: id })).device?.name ?? "");
  const { data: name = "" } = useQuery({
    queryKey: ["name", id],
    queryFn: read,
    staleTime: "static",
  });
  return <LinkTo kind={kind} of={{ id, name }} />;
}
