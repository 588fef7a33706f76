import { cpus } from "node:os";
import { percentile } from "../rig/figures.js";
import { startChild } from "./child.js";
import type { Flow } from "./files.js";
import type { PhoneHost } from "./phone-host.js";

export type Phones = Awaited<ReturnType<typeof startHostedPhones>>;
export type Phone = Phones["all"][number];

export interface PhoneOptions {
  count: number;
  /** How many phones share a process. */
  perProcess: number;
  hasVideo?: boolean;
}

/** Simulated phones on the `realistic` model, in processes of their own. */
export async function startHostedPhones({ count, perProcess, hasVideo = false }: PhoneOptions) {
  const hosts = Array.from({ length: Math.ceil(count / perProcess) }, () =>
    startChild<PhoneHost>(new URL("phone-host.ts", import.meta.url)),
  );
  const all = await Promise.all(
    Array.from({ length: count }, async (_, index) => {
      const host = hosts[index % hosts.length];
      const { port, ...address } = await host("start", hasVideo);
      return {
        index,
        address,
        prepare: (flow: Flow) => host("prepare", port, flow),
        untilReset: () => host("untilReset", port),
        runFloor: (flow: Flow) => host("runFloor", port, flow),
        inspect: (flow: Flow) => host("inspect", port, flow),
      };
    }),
  );
  const free = [...all];
  const waiting: { turn: number; lend(phone: (typeof all)[number]): void }[] = [];
  const takeLateness = async () =>
    (await Promise.all(hosts.map((host) => host("takeLateness")))).flat();

  return {
    all,
    /** Lends a phone as soon as one is free, to the lowest `turn` first and then in the order asked. */
    async use<T>(work: (phone: (typeof all)[number]) => Promise<T>, turn = 0) {
      const phone =
        free.shift() ??
        (await new Promise<(typeof all)[number]>((lend) => waiting.push({ turn, lend })));
      try {
        return await work(phone);
      } finally {
        const next = waiting.sort((a, b) => a.turn - b.turn).shift();
        if (next) next.lend(phone);
        else free.push(phone);
      }
    },
    /** Gives a function that says how hard the machine has been pressed since this call. */
    async watchLoad() {
      await takeLateness();
      const before = cpuTimes();
      return async () => {
        const [late, after] = [await takeLateness(), cpuTimes()];
        return {
          phones: count,
          meanLateMs: late.reduce((sum, ms) => sum + ms, 0) / late.length,
          p99LateMs: percentile(late, 0.99),
          busyShare: 1 - (after.idle - before.idle) / (after.total - before.total),
        };
      };
    },
  };
}

function cpuTimes() {
  const times = cpus().map((cpu) => cpu.times);
  return {
    idle: times.reduce((sum, each) => sum + each.idle, 0),
    total: times.flatMap((each) => Object.values(each)).reduce((sum, ms) => sum + ms, 0),
  };
}
