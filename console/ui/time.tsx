import { type Timestamp, timestampDate } from "@bufbuild/protobuf/wkt";
import { type ReactNode, useEffect, useState } from "react";

const relative = new Intl.RelativeTimeFormat("en", { style: "narrow" });
const exact = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });
const units = [
  ["day", 86_400],
  ["hour", 3600],
  ["minute", 60],
  ["second", 1],
] as const;

export function useNow(): number {
  const [nowMs, setNowMs] = useState(Date.now);
  useEffect(() => {
    const timer = setInterval(() => setNowMs(Date.now()), 1000);
    return () => clearInterval(timer);
  }, []);
  return nowMs;
}

export function exactTime(at: Timestamp | undefined): string {
  return at ? exact.format(timestampDate(at)) : "";
}

/** How long ago, or how far ahead. */
export function When({ at }: { at: Timestamp | undefined }): ReactNode {
  const nowMs = useNow();
  if (!at) return <span className="muted">–</span>;
  const date = timestampDate(at);
  const seconds = (date.getTime() - nowMs) / 1000;
  const [unit, size] = units.find(([, each]) => Math.abs(seconds) >= each) ?? units[3];
  return (
    <time dateTime={date.toISOString()} title={exactTime(at)}>
      {Math.abs(seconds) < 3 ? "just now" : relative.format(Math.round(seconds / size), unit)}
    </time>
  );
}

export function briefDuration(durationMs: number): string {
  if (durationMs < 1000) return `${Math.max(0, Math.round(durationMs))} ms`;
  if (durationMs < 60_000) return `${(durationMs / 1000).toFixed(1)} s`;
  return `${Math.floor(durationMs / 60_000)} min ${Math.floor(durationMs / 1000) % 60} s`;
}

/** Counts up until there is an end. */
export function Elapsed({ from, to }: { from?: Timestamp; to?: Timestamp }): ReactNode {
  const nowMs = useNow();
  const endMs = to ? timestampDate(to).getTime() : nowMs;
  return from && briefDuration(endMs - timestampDate(from).getTime());
}
