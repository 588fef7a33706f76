import { type Command, Option } from "commander";
import type { TapfleetClient } from "../../client/client.js";
import { describeActor, describeChange } from "../../core/event-text.js";
import { type Event, ListEventsResponseSchema } from "../../gen/tapfleet/v1/event_service_pb.js";
import { defineAction } from "../calls.js";
import { addFilterOptions, type FilterFlags, filterOf } from "../events/filter.js";
import { followEvents, jsonLine, readEvents, writeCsv, writeLines } from "../events/stream.js";
import { named, utcTime } from "../format.js";
import { addListOptions, type ListOptions, printList } from "../listing.js";
import type { Columns } from "../output.js";

type ListFlags = FilterFlags & ListOptions & { follow?: boolean };

const columns: Columns<Event> = {
  TIME: (event) => utcTime(event.occurredAt),
  TYPE: (event) => event.type,
  SUBJECT: ({ subjectId: id, subjectName: name }) => (name ? named({ id, name }) : id),
  SITE: (event) => event.siteName,
  ACTOR: describeActor,
  DETAIL: (event) => [describeChange(event, "->"), event.reason].filter(Boolean).join(": "),
};

export function define(event: Command): void {
  const list = event.command("list").description("list events, newest first, or follow them");
  addListOptions(addFilterOptions(list), 50).addOption(
    new Option(
      "-f, --follow",
      "print events as they happen, from now, --since or --after; --json gives JSON lines",
    ).conflicts(["limit", "until"]),
  );
  defineAction(list, (client, given: ListFlags) =>
    given.follow ? follow(client, given) : printPage(client, given),
  );

  const exporting = addFilterOptions(event.command("export"))
    .description("write every matching event to stdout, oldest first")
    .addOption(new Option("--format <format>").choices(["jsonl", "csv"]).default("jsonl"));
  defineAction(exporting, (client, given: FilterFlags & { format: string }) => {
    const events = readEvents(client, { filter: filterOf(given), cursor: given.after });
    return given.format === "csv" ? writeCsv(events) : writeLines(events, jsonLine);
  });
}

function printPage(client: TapfleetClient, given: ListFlags): Promise<void> {
  const request = { filter: filterOf(given), newestFirst: given.after === undefined };
  return printList(given, {
    schema: ListEventsResponseSchema,
    fetch: ({ cursor, limit }) =>
      client.events.listEvents({ ...request, limit, cursor: cursor || given.after }),
    rowsOf: (reply) => reply.events,
    columns,
    empty: "No events match.",
  });
}

function follow(client: TapfleetClient, given: ListFlags): Promise<void> {
  const cursor = given.after ?? (given.since && "0");
  const events = followEvents(client, { filter: filterOf(given), cursor });
  return writeLines(events, given.json ? jsonLine : textLine);
}

function textLine(event: Event): string {
  return Object.values(columns)
    .map((cellOf) => cellOf(event) || "-")
    .join("  ");
}
