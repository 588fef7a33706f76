import type { MessageInitShape } from "@bufbuild/protobuf";
import { type Timestamp, timestampFromMs } from "@bufbuild/protobuf/wkt";
import type { Command } from "commander";
import { z } from "zod";
import { parseDurationMs } from "../../core/duration.js";
import { invalid } from "../../core/error.js";
import type { EventFilterSchema } from "../../gen/tapfleet/v1/event_service_pb.js";
import { collect } from "../options.js";

export type Filter = MessageInitShape<typeof EventFilterSchema>;

export interface FilterFlags {
  type?: string[];
  subject?: string;
  since?: Timestamp;
  after?: string;
}

/** A time of day with no zone is refused, since the zone would be a guess. */
const absoluteTime = z.union([z.iso.date(), z.iso.datetime({ offset: true })]);

export function addFilterOptions(command: Command): Command {
  return command
    .option("--type <type>", "such as host.unpaired, or a family such as host", collect)
    .option("--site <site>", "in this site")
    .option("--host <host>", "about this host or its devices")
    .option("--device <device>", "about this device")
    .option("--subject <subject>", "about this user, key, site or tenant, or this id")
    .option("--actor <actor>", "done by this user, key or token, or by host/NAME")
    .option("--correlation-id <id>", "written by this call")
    .option("--since <time>", "from a UTC date, an ISO time, or a span ago (2h)", timeOf("--since"))
    .option("--until <time>", "before this time", timeOf("--until"))
    .option("--after <cursor>", "oldest first, from the event after this one; 0 is the start");
}

export function filterOf(given: FilterFlags): Filter {
  const types = given.type?.flatMap((list) => list.split(",")).map((type) => type.trim());
  return { ...given, types, subjectId: given.subject };
}

function timeOf(flag: string): (text: string) => Timestamp {
  return (text) => {
    const written = text.trim();
    if (absoluteTime.safeParse(written).success) return timestampFromMs(Date.parse(written));
    try {
      return timestampFromMs(Math.max(0, Date.now() - parseDurationMs(flag, written)));
    } catch {
      throw invalid(flag, `"${text}" is not a time; write 2030-01-31, 2030-01-31T12:00:00Z or 2h`);
    }
  };
}
