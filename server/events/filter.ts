import { create } from "@bufbuild/protobuf";
import { type Timestamp, timestampMs } from "@bufbuild/protobuf/wkt";
import { invalid } from "../../core/error.js";
import { type EventFilter, EventFilterSchema } from "../../gen/tapfleet/v1/event_service_pb.js";
import { inTenant, isLimited, type Principal } from "../access/scope.js";
import { findSite } from "../access/sites.js";
import { deviceIdInHistory, hostIdInHistory } from "../fleet/look-up.js";
import { whereBroad } from "../storage/broad-filter.js";
import type { Query, Reader } from "../storage/reader.js";
import type { EventRow } from "../storage/rows.js";
import { actorsCalled, subjectsCalled } from "./look-up.js";
import { eventTypes } from "./record.js";

const knownTypes: string[] = Object.values(eventTypes).flat();

/** The events in scope that pass the filter. It comes wrapped, since awaiting a query would run it. */
export async function filtered(
  db: Reader,
  caller: Principal,
  filter: EventFilter = create(EventFilterSchema),
): Promise<{ query: Query<EventRow> }> {
  const query = inTenant(db.from("events"), caller).whereNotNull("position");
  if (isLimited(caller)) {
    query.where((about) =>
      about.whereIn("source", ["dispatch", "sessions"]).orWhereRaw("coalesce(device_id, '') <> ''"),
    );
  }
  // A key with a selector reads from the indexes of its own devices and work.
  const broad = { hasBetterIndex: caller.selector !== null };
  const types = [...new Set(filter.types)].flatMap(expandType);
  if (types.length > 0) whereBroad(query, "type", types, broad);
  const siteIds = filter.site
    ? [(await findSite(db, caller, filter.site, "history")).id]
    : caller.siteIds;
  if (siteIds) {
    const hasBetterIndex =
      broad.hasBetterIndex || types.length > 0 || filter.actor !== "" || filter.subjectId !== "";
    whereBroad(query, "site_id", siteIds, { hasBetterIndex });
  }
  if (filter.host)
    whereBroad(query, "host_id", [await hostIdInHistory(db, caller, filter.host)], broad);
  if (filter.device) query.where("device_id", await deviceIdInHistory(db, caller, filter.device));
  if (filter.subjectId)
    query.whereIn("subject_id", await subjectsCalled(db, caller, filter.subjectId));
  if (filter.correlationId) query.where("correlation_id", filter.correlationId);
  if (filter.since) query.where("occurred_at", ">=", timeOf("filter.since", filter.since));
  if (filter.until) query.where("occurred_at", "<", timeOf("filter.until", filter.until));
  if (filter.actor) {
    const { ids, name } = await actorsCalled(db, caller, filter.actor);
    whereBroad(query, "actor_id", ids, broad);
    if (name) query.where("actor_name", name);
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
