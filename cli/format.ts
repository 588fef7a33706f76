import type { DescEnum } from "@bufbuild/protobuf";
import { type Timestamp, timestampDate, timestampMs } from "@bufbuild/protobuf/wkt";
import { formatDuration } from "../core/duration.js";
import { enumName } from "../core/enum-names.js";

/** An enum value as people type it, such as `site-operator`. */
export function word(schema: DescEnum, value: number): string {
  return enumName(schema, value).replaceAll("_", "-");
}

export function named(ref: { id: string; name: string } | undefined): string {
  return ref ? `${ref.name} (${ref.id})` : "";
}

export function utcTime(time: Timestamp | undefined): string {
  return time ? timestampDate(time).toISOString().replace(/\.\d+/, "") : "";
}

/** As in `3m ago` or `in 15m`. */
export function relativeTime(time: Timestamp | undefined): string {
  if (!time) return "";
  const aheadMs = Math.round((timestampMs(time) - Date.now()) / 1000) * 1000;
  if (aheadMs === 0) return "now";
  return aheadMs > 0 ? `in ${formatDuration(aheadMs)}` : `${formatDuration(-aheadMs)} ago`;
}

export function formatLabels(labels: Record<string, string>): string {
  return Object.entries(labels)
    .map((pair) => pair.join("="))
    .join(",");
}
