import type { MessageInitShape } from "@bufbuild/protobuf";
import type { ReactNode } from "react";
import { Link } from "wouter";
import type { Event, EventFilterSchema } from "../../gen/tapfleet/v1/event_service_pb.js";
import { api } from "../api/clients.js";
import { useListing } from "../api/queries.js";
import { pathTo } from "../ui/links.js";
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
        By: (event) => event.actor?.name,
        When: (event) => <time className="muted">{exactTime(event.occurredAt)}</time>,
      }}
    />
  );
}

function changeOf({ oldState, newState }: Event): string {
  return [oldState, newState].filter(Boolean).join(" → ");
}

function Subject({ event: { subjectId, deviceId, hostId } }: { event: Event }): ReactNode {
  const href =
    subjectId === deviceId
      ? pathTo("device", deviceId)
      : subjectId === hostId
        ? pathTo("host", hostId)
        : `/audit?subject=${encodeURIComponent(subjectId)}`;
  return (
    <Link href={href} className="id">
      {subjectId}
    </Link>
  );
}
