import { create } from "@bufbuild/protobuf";
import { type Timestamp, timestampMs } from "@bufbuild/protobuf/wkt";
import { invalid } from "../../core/error.js";
import { Wakeup } from "../../core/wakeup.js";
import {
  type Event,
  type EventFilter,
  EventFilterSchema,
  EventSchema,
  type ListEventsRequest,
  type WatchEventsRequest,
} from "../../gen/tapfleet/v1/event_service_pb.js";
import { inScope, type Principal } from "../access/scope.js";
import { findSite } from "../access/sites.js";
import { deviceIdInHistory, hostIdInHistory } from "../fleet/look-up.js";
import type { Database } from "../storage/database.js";
import { pageLimit } from "../storage/paging.js";
import type { Query, Reader } from "../storage/reader.js";
import type { EventRow } from "../storage/rows.js";
import { timestampOf } from "../storage/times.js";
import { placeEvents } from "./place.js";
import { eventTypes } from "./record.js";

const watchBatch = 500;
const knownTypes: string[] = Object.values(eventTypes).flat();

export async function listEvents(
  database: Database,
  caller: Principal,
  request: ListEventsRequest,
): Promise<{ events: Event[]; nextCursor: string }> {
  const cursor = parseCursor(request.cursor);
  const limit = pageLimit(request);
  const { query } = await filtered(database.read(), caller, request.filter);
  await placeEvents(database);
  if (cursor !== undefined) query.where("position", request.newestFirst ? "<" : ">", cursor);
  const rows = await query
    .orderBy("position", request.newestFirst ? "desc" : "asc")
    .limit(limit + 1);
  const events = rows.slice(0, limit).map(toEvent);
  return { events, nextCursor: rows.length > limit ? (events.at(-1)?.cursor ?? "") : "" };
}

export async function* watchEvents(
  database: Database,
  caller: Principal,
  request: WatchEventsRequest,
  signal: AbortSignal,
): AsyncIterable<{ events: Event[]; cursor: string }> {
  const { query } = await filtered(database.read(), caller, request.filter);
  const { pollMs, keepaliveMs } = database.settings;
  const newest = await placeEvents(database);
  let cursor = parseCursor(request.cursor) ?? newest;
  // As after a restore from a backup. Following it would silently skip events.
  if (cursor > newest) throw invalid("cursor", "is past the newest event; start again from 0");
  const wakeup = new Wakeup();
  const unsubscribe = database.hints.subscribe("events", () => wakeup.wake());
  try {
    for (let sentAt = -Infinity; !signal.aborted;) {
      const end = await placeEvents(database);
      const rows = await query
        .clone()
        .whereBetween("position", [cursor + 1, end])
        .orderBy("position")
        .limit(watchBatch);
      const more = rows.length === watchBatch;
      cursor = more ? (rows.at(-1)?.position ?? cursor) : Math.max(cursor, end);
      if (rows.length > 0 || performance.now() - sentAt >= keepaliveMs) {
        yield { events: rows.map(toEvent), cursor: String(cursor) };
        sentAt = performance.now();
      }
      if (!more) await wakeup.wait(signal, pollMs);
    }
  } finally {
    unsubscribe();
  }
}

function parseCursor(cursor: string): number | undefined {
  if (!/^\d{0,15}$/.test(cursor)) throw invalid("cursor", "is not the cursor of an event");
  return cursor ? Number(cursor) : undefined;
}

/** The query comes wrapped, since awaiting a bare one would run it. */
async function filtered(
  db: Reader,
  caller: Principal,
  filter: EventFilter = create(EventFilterSchema),
): Promise<{ query: Query<EventRow> }> {
  const query = inScope(db.from("events"), caller).whereNotNull("position");
  if (filter.types.length > 0) {
    query.whereIn("type", [...new Set(filter.types)].flatMap(expandType));
  }
  if (filter.site) query.where("site_id", (await findSite(db, caller, filter.site, "history")).id);
  if (filter.host) query.where("host_id", await hostIdInHistory(db, caller, filter.host));
  if (filter.device) query.where("device_id", await deviceIdInHistory(db, caller, filter.device));
  if (filter.subjectId) query.where("subject_id", filter.subjectId);
  if (filter.correlationId) query.where("correlation_id", filter.correlationId);
  if (filter.since) query.where("occurred_at", ">=", timeOf("filter.since", filter.since));
  if (filter.until) query.where("occurred_at", "<", timeOf("filter.until", filter.until));
  if (filter.actor) {
    query.where((by) => by.where("actor_id", filter.actor).orWhere("actor_name", filter.actor));
  }
  return { query };
}

function timeOf(field: string, time: Timestamp): number {
  const epochMs = timestampMs(time);
  if (!Number.isSafeInteger(epochMs)) throw invalid(field, "is out of range; give a real time");
  return epochMs;
}

function expandType(wanted: string): string[] {
  const types = knownTypes.filter((type) => type === wanted || type.startsWith(`${wanted}.`));
  if (types.length > 0) return types;
  const family = knownTypes.filter((type) => type.split(".")[0] === wanted.split(".")[0]);
  const choices =
    family.length > 0 ? family : new Set(knownTypes.map((type) => type.split(".")[0]));
  throw invalid("filter.types", `no event is called "${wanted}"; try ${[...choices].join(", ")}`);
}

function toEvent(row: EventRow): Event {
  return create(EventSchema, {
    id: `evt_${row.serial}`,
    cursor: String(row.position),
    type: row.type,
    occurredAt: timestampOf(row.occurred_at),
    tenantId: row.tenant_id,
    siteId: row.site_id ?? "",
    hostId: row.host_id ?? "",
    deviceId: row.device_id ?? "",
    epochId: row.epoch_id ?? "",
    subjectId: row.subject_id,
    actor: { id: row.actor_id, name: row.actor_name },
    source: row.source,
    oldState: row.old_state,
    newState: row.new_state,
    reason: row.reason,
    correlationId: row.correlation_id,
  });
}
