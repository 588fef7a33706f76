import fc from "fast-check";
import { expect, test } from "vitest";
import { enumName } from "../../core/enum-names.js";
import { LifecycleSchema } from "../../gen/tapfleet/v1/fleet_pb.js";
import { TaskState } from "../../gen/tapfleet/v1/task_pb.js";
import { newSite, outcome, present } from "../access/rig.js";
import { startControlPlane } from "../support/control-plane.js";
import { onChosenDatabase } from "../support/databases.js";
import { submit } from "../support/flows.js";
import { ScriptedHost } from "../support/scripted-host.js";

// A longer search: TEST_SEED=7 TEST_RUNS=200 npx vitest run test/limits/properties.test.ts --testTimeout 0
const search = {
  seed: Number(process.env["TEST_SEED"] ?? 1),
  numRuns: Number(process.env["TEST_RUNS"] ?? 4),
};
const length = { minLength: 20, maxLength: 25 };
const quiet = { CLOUD_POLL: "1s" };

const moves: Record<string, Record<string, string>> = {
  active: { suspend: "suspended", unpair: "unpaired", retire: "retired" },
  suspended: { resume: "active", unpair: "unpaired", retire: "retired" },
  unpaired: { reenroll: "active", retire: "retired" },
  retired: {},
};
const isEnrolled = (state: string) => state === "active" || state === "suspended";
const weighted = <T>(...pairs: [number, T][]) =>
  fc.oneof(...pairs.map(([weight, value]) => ({ weight, arbitrary: fc.constant(value) })));

const lifecycleSteps = fc.array(
  weighted<["Host" | "Device", string]>(
    [8, ["Host", "suspend"]],
    [10, ["Host", "resume"]],
    [2, ["Host", "unpair"]],
    [1, ["Host", "retire"]],
    [8, ["Device", "suspend"]],
    [8, ["Device", "resume"]],
    [6, ["Device", "unpair"]],
    [8, ["Device", "reenroll"]],
    [1, ["Device", "retire"]],
  ),
  length,
);

const phone = fc.nat(1);
const dispatchSteps = fc.array(
  fc.oneof(
    {
      weight: 4,
      arbitrary: fc.record({
        do: fc.constant("submit" as const),
        priority: fc.nat(2),
        retries: fc.nat(1),
        only: fc.option(phone, { freq: 2 }),
      }),
    },
    { weight: 4, arbitrary: fc.record({ do: fc.constant("claim" as const), phone }) },
    {
      weight: 3,
      arbitrary: fc.record({ do: fc.constant("report" as const), phone, passes: fc.boolean() }),
    },
    { weight: 1, arbitrary: fc.record({ do: fc.constant("cancel" as const), index: fc.nat() }) },
  ),
  length,
);

onChosenDatabase((dialect) => {
  test("any order of transitions leaves a host and its device as the model says", async () => {
    const plane = await startControlPlane(dialect, quiet);
    const fleet = plane.admin.fleet as unknown as Record<string, (ids: object) => Promise<unknown>>;
    const property = fc.asyncProperty(lifecycleSteps, async (steps) => {
      const scripted = await ScriptedHost.join(plane);
      const ids = { Host: scripted.id, Device: scripted.deviceId };
      const model = { Host: "active", Device: "active" };
      for (const [kind, event] of steps) {
        const isStranded = event === "reenroll" && !isEnrolled(model.Host);
        const next = isStranded ? undefined : moves[model[kind]]?.[event];
        const call = present(fleet[event + kind])({ [kind.toLowerCase()]: ids[kind] });
        expect(await outcome(call)).toBe(next ? "ok" : "failed_precondition");
        if (next) model[kind] = next;
        if (next && kind === "Host" && !isEnrolled(next))
          model.Device = moves[model.Device]?.[event] ?? model.Device;

        const { host } = await plane.admin.fleet.getHost({ host: ids.Host });
        const { device } = await plane.admin.fleet.getDevice({ device: ids.Device });
        const states = [host, device].map((it) => enumName(LifecycleSchema, it?.lifecycle ?? 0));
        expect(states).toEqual([model.Host, model.Device]);
        const open = await plane.sql("epochs").where({ host_id: ids.Host, ended_at: null });
        expect(open).toHaveLength(states.filter(isEnrolled).length);
      }
      expect(await outcome(scripted.heartbeat())).toBe(
        isEnrolled(model.Host) ? "ok" : "unauthenticated",
      );
    });
    await fc.assert(property, search);
  });

  test("each claim gets the task that a sorted list would give", async () => {
    const plane = await startControlPlane(dialect, quiet);
    const property = fc.asyncProperty(dispatchSteps, async (steps) => {
      const site = await newSite(plane, crypto.randomUUID());
      const host = await ScriptedHost.join(plane, { site, phones: ["a", "b"] });
      type Task = { id: string; state: string; priority: number; retries: number; only: unknown };
      const tasks: Task[] = [];
      const holders = new Map<number, { task: Task; attemptId: string }>();

      for (const step of steps) {
        if (step.do === "submit") {
          const { priority, retries, only } = step;
          const selector = only === null ? { site } : { device: host.deviceIds[only] };
          const id = await submit(plane.admin, { priority, retries, selector });
          tasks.push({ ...step, id, state: "queued" });
        } else if (step.do === "claim") {
          const [task] = tasks
            .filter(({ state, only }) => state === "queued" && (only ?? step.phone) === step.phone)
            .filter(() => !holders.has(step.phone))
            .toSorted((a, b) => b.priority - a.priority);
          const grant = await host.tryClaim(host.deviceIds[step.phone]);
          // oxlint-disable-next-line vitest/no-conditional-expect -- the steps are the test's input.
          expect(grant?.taskId).toBe(task?.id);
          if (!task || !grant) continue;
          task.state = "running";
          holders.set(step.phone, { task, attemptId: grant.attemptId });
        } else if (step.do === "report") {
          const { task, attemptId = "" } = holders.get(step.phone) ?? {};
          if (!task) continue;
          holders.delete(step.phone);
          await host.report(attemptId, step.passes ? TaskState.SUCCEEDED : TaskState.FAILED);
          if (step.passes) task.state = "succeeded";
          else task.state = task.retries-- > 0 ? "queued" : "failed";
        } else {
          const task = tasks[step.index % tasks.length];
          if (!task) continue;
          await plane.admin.tasks.cancelTask({ taskId: task.id });
          if (task.state === "queued") task.state = "cancelled";
          task.retries = 0;
        }
      }

      const stored = await plane.sql("tasks").where("site_id", site).orderBy("id");
      expect(stored.map(({ state }) => state)).toEqual(tasks.map(({ state }) => state));
      const open = await plane.sql("leases").where({ host_id: host.id, ended_at: null });
      expect(open).toHaveLength(holders.size);
    });
    await fc.assert(property, search);
  });
});
