import { timestampMs } from "@bufbuild/protobuf/wkt";
import type { ReactNode } from "react";
import { enumName } from "../../core/enum-names.js";
import { ThermalStateSchema } from "../../gen/tapfleet/v1/fleet_pb.js";
import { api } from "../api/clients.js";
import { usePolled } from "../api/queries.js";
import { Waiting } from "../ui/states.js";
import { toneOf, Word } from "../ui/status.js";
import { exactTime } from "../ui/time.js";

/** A sample holds until the next one, so both charts are drawn in steps. */
export function VitalsChart({ deviceId }: { deviceId: string }): ReactNode {
  const { data, error, dataUpdatedAt } = usePolled(
    ["samples", deviceId],
    () => api.fleet.listDeviceSamples({ device: deviceId, limit: 500 }),
    10_000,
  );
  if (!data) return <Waiting error={error} />;
  const samples = data.samples
    .filter(({ vitals }) => vitals?.batteryPercent !== undefined)
    .toReversed();
  if (samples.length === 0)
    return <p className="none">Its agent has not reported a battery level yet.</p>;

  const times = samples.map(({ sampledAt }) => (sampledAt ? timestampMs(sampledAt) : 0));
  const [startMs = 0] = times;
  const endMs = Math.max(dataUpdatedAt, ...times) + 1;
  const across = (epochMs = endMs): number => (100 * (epochMs - startMs)) / (endMs - startMs);
  const spans = samples.map(({ vitals, sampledAt }, index) => ({
    from: across(times[index]),
    to: across(times[index + 1]),
    percent: vitals?.batteryPercent ?? 0,
    thermal: enumName(ThermalStateSchema, vitals?.thermalState ?? 0) || "unknown",
    time: exactTime(sampledAt),
  }));
  const line = spans
    .map(({ from, to, percent }) => `${from},${100 - percent} ${to},${100 - percent}`)
    .join(" ");
  return (
    <div className="chart">
      <b>Battery</b>
      <span className="axis">
        <span>100%</span>
        <span>50%</span>
        <span>0%</span>
      </span>
      <svg
        viewBox="0 0 100 100"
        preserveAspectRatio="none"
        role="img"
        aria-label={`From ${spans[0]?.percent}% to ${spans.at(-1)?.percent}%`}
      >
        <path className="grid" d="M0 0H100M0 50H100M0 100H100" />
        <polygon points={`0,100 ${line} 100,100`} />
        <polyline points={line} />
        {spans.map(({ from, to, percent, time }, index) => (
          <rect key={index} x={from} width={to - from} height={100}>
            <title>{`${percent}% at ${time}`}</title>
          </rect>
        ))}
      </svg>
      <b>
        Thermal{" "}
        {[...new Set(spans.map(({ thermal }) => thermal))].map((word) => (
          <Word key={word} word={word} />
        ))}
      </b>
      <span className="band">
        {spans.map(({ from, to, thermal, time }, index) => (
          <i
            key={index}
            className={toneOf(thermal)}
            style={{ width: `${to - from}%` }}
            title={`${thermal} at ${time}`}
          />
        ))}
      </span>
      <span className="ends">
        <span>{spans[0]?.time}</span>
        <span>now</span>
      </span>
    </div>
  );
}
