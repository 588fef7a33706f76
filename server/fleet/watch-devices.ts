import { pause, Wakeup } from "../../core/wakeup.js";
import type { Device } from "../../gen/tapfleet/v1/fleet_pb.js";
import { reachesDevice } from "../access/reach.js";
import { inScope, type Scope } from "../access/scope.js";
import type { Database } from "../storage/database.js";
import type { Reader } from "../storage/reader.js";
import { type DeviceView, deviceViews } from "./device-view.js";
import { toDevices } from "./devices.js";
import { availabilityOf, deviceStatus } from "./status.js";

export interface DeviceChanges {
  devices: Device[];
  removedIds: string[];
  complete: boolean;
}

const pageSize = 500;
/** Changes that come closer together than this go in one message. */
const gatherMs = 250;

/**
 * Reads the devices of a host when it is hinted at, and all of them once a heartbeat, since going
 * offline or losing charge gives no hint. Only the ones that differ are sent.
 */
export async function* watchDevices(
  database: Database,
  scope: Scope,
  signal: AbortSignal,
): AsyncIterable<DeviceChanges> {
  const sent = new Map<string, string>();
  const hinted = new Set<string>();
  const wakeup = new Wakeup();
  const unsubscribe = database.hints.subscribe("host", (hostId) => {
    hinted.add(hostId);
    wakeup.wake();
  });
  try {
    for (let sweepAt = 0; !signal.aborted;) {
      const isSweep = performance.now() >= sweepAt || hinted.size > pageSize;
      const hostIds = isSweep ? undefined : [...hinted];
      hinted.clear();
      const missing = new Set(isSweep ? sent.keys() : []);
      for await (const views of pagesOfViews(database.read(), scope, hostIds)) {
        const db = database.read();
        const removedIds: string[] = [];
        const changed = views.filter((view) => {
          if (!reachesDevice(scope, view)) {
            if (sent.delete(view.id)) removedIds.push(view.id);
            missing.delete(view.id);
            return false;
          }
          const [before, now] = [sent.get(view.id), fingerprintOf(db, view)];
          missing.delete(view.id);
          sent.set(view.id, now);
          return before !== now;
        });
        if (changed.length + removedIds.length === 0) continue;
        yield { devices: await toDevices(db, changed), removedIds, complete: false };
      }
      if (isSweep) {
        for (const id of missing) sent.delete(id);
        yield { devices: [], removedIds: [...missing], complete: true };
        sweepAt = performance.now() + database.settings.heartbeatMs;
      }
      await pause(gatherMs, signal);
      await wakeup.wait(signal, Math.max(0, sweepAt - performance.now()));
    }
  } finally {
    unsubscribe();
  }
}

/** In pages, so that a large fleet holds up no other call. */
async function* pagesOfViews(
  db: Reader,
  scope: Scope,
  hostIds: string[] | undefined,
): AsyncIterable<DeviceView[]> {
  for (let after = ""; ;) {
    const query = inScope(deviceViews(db), scope, "devices").where("devices.id", ">", after);
    if (hostIds) query.whereIn("devices.host_id", hostIds);
    const views = await query.orderBy("devices.id").limit(pageSize);
    yield views;
    if (views.length < pageSize) return;
    after = views.at(-1)?.id ?? "";
  }
}

/** Leaves out what every heartbeat changes. */
function fingerprintOf(db: Reader, view: DeviceView): string {
  const steady = { ...view, beat: 0, host_beat: 0, reported_at: 0 };
  return JSON.stringify([Object.values(steady), deviceStatus(db, view), availabilityOf(db, view)]);
}
