import type { Lifecycle } from "../gen/tapfleet/v1/fleet_pb.js";

type State = Lowercase<Exclude<keyof typeof Lifecycle, "UNSPECIFIED">>;

export interface Rule {
  from: (State | "none")[];
  to: State | "same";
  epoch: "opens" | "closes" | "renews" | "stays";
  /** Names the event. */
  past: string;
}

/** What can happen to a host or a device. `none` is one that does not exist yet. */
export const transitions = {
  provision: { from: ["none"], to: "pending", epoch: "stays", past: "provisioned" },
  redeem: { from: ["pending"], to: "active", epoch: "opens", past: "enrolled" },
  enroll: { from: ["none"], to: "active", epoch: "opens", past: "enrolled" },
  suspend: { from: ["active"], to: "suspended", epoch: "stays", past: "suspended" },
  resume: { from: ["suspended"], to: "active", epoch: "stays", past: "resumed" },
  unpair: { from: ["active", "suspended"], to: "unpaired", epoch: "closes", past: "unpaired" },
  reenroll: { from: ["unpaired"], to: "active", epoch: "opens", past: "reenrolled" },
  transfer: { from: ["active", "suspended"], to: "same", epoch: "renews", past: "transferred" },
  retire: {
    from: ["pending", "active", "suspended", "unpaired"],
    to: "retired",
    epoch: "closes",
    past: "retired",
  },
} satisfies Record<string, Rule>;

export type LifecycleEvent = keyof typeof transitions;
