import { toBinary } from "@bufbuild/protobuf";
import { invalid } from "../../core/error.js";
import { excusedBy } from "../../core/flow/skips.js";
import { validateFlow } from "../../core/flow/validity.js";
import { limits } from "../../core/limits.js";
import { FlowSchema } from "../../gen/tapfleet/v1/flow_pb.js";
import type { Run } from "../../gen/tapfleet/v1/task_pb.js";
import type { SubmitRunRequest } from "../../gen/tapfleet/v1/task_service_pb.js";
import type { Principal } from "../access/scope.js";
import { storable } from "../storage/reader.js";
import { flag } from "../storage/rows.js";
import { dayMs, requestedMs } from "../storage/times.js";
import type { Transaction } from "../storage/transaction.js";
import { type PlannedTask, storeRun } from "./store-run.js";
import { chooseTargets } from "./targets.js";

const maxPriority = 100;
const maxRetries = 10;
const maxSkips = 100;

/** Everything that can be checked without the database, so that a bad request takes no lock. */
export function checkSubmission(request: SubmitRunRequest): void {
  const { flows, skips, priority, retries } = request;
  if (flows.length === 0) throw invalid("flows", "give at least one flow");
  checkTaskCount(flows.length);
  if (Math.abs(priority) > maxPriority)
    throw invalid("priority", `must be from -${maxPriority} to ${maxPriority}`);
  if (retries > maxRetries) throw invalid("retries", `must be at most ${maxRetries}`);
  if (request.retryLost && retries === 0)
    throw invalid("retry_lost", "does nothing without retries; give those too");
  if (skips.length > maxSkips || skips.some((skip) => skip.length > 100)) {
    throw invalid("skips", "must be the names of commands");
  }
  const sequenced = request.sequences.flatMap((sequence) => sequence.flowIndexes);
  if (
    sequenced.some((index) => index >= flows.length) ||
    new Set(sequenced).size < sequenced.length
  ) {
    throw invalid("sequences", "each index must be that of a flow, and stand only once");
  }
  for (const flow of flows) validateFlow(flow, excusedBy(skips, request.app !== ""));
}

export async function submitRun(
  tx: Transaction,
  caller: Principal,
  request: SubmitRunRequest,
): Promise<{ run: Run; taskIds: string[] }> {
  const { queueTimeoutMs, runTimeoutMs } = tx.settings;
  const policy = {
    priority: request.priority,
    retries: request.retries,
    retry_lost: flag(request.retryLost),
    queue_timeout_ms: requestedMs("queue_timeout", request.queueTimeout, {
      defaultMs: queueTimeoutMs,
      maxMs: 30 * dayMs,
    }),
    run_timeout_ms: requestedMs("run_timeout", request.runTimeout, {
      defaultMs: runTimeoutMs,
      maxMs: dayMs,
    }),
  };
  const { tenant, selector, allDevices, wait, app } = request;
  const { tenantId, targets, build } = await tx.remember(
    JSON.stringify(["targets", tenant, selector, allDevices, wait, app]),
    () => chooseTargets(tx, caller, request),
  );
  checkTaskCount(targets.length * request.flows.length);

  const flows = inRunningOrder(request);
  const tasks = targets.flatMap(({ place, notRunBecause }, targetIndex) =>
    flows.map(({ spec, flow, sequenceKey }): PlannedTask => ({
      spec: { ...spec, ...policy, ...place },
      flow,
      sequenceKey: sequenceKey && `${targetIndex} ${sequenceKey}`,
      notRunBecause,
    })),
  );
  const [first, ...others] = flows;
  const defaultName = `${first?.spec.name}${others.length > 0 ? ` and ${others.length} more` : ""}`;
  const { variables, secrets, skips } = request;
  return storeRun(tx, caller, {
    tenantId,
    name: storable(request.name || defaultName, 200),
    variables,
    secrets,
    build,
    skips,
    tasks,
  });
}

type OrderedFlow = Pick<PlannedTask, "flow" | "sequenceKey"> & {
  spec: Pick<PlannedTask["spec"], "name" | "path" | "continue_on_failure">;
};

/** Sequences come first: each is one long piece of work, which should not be the last to start. */
function inRunningOrder({ flows, sequences }: SubmitRunRequest): OrderedFlow[] {
  const placed = new Map<number, { sequenceKey?: string; continueOnFailure: boolean }>();
  for (const [number, { flowIndexes, continueOnFailure }] of sequences.entries()) {
    for (const index of flowIndexes)
      placed.set(index, { sequenceKey: `#${number}`, continueOnFailure });
  }
  for (const index of flows.keys()) {
    if (!placed.has(index)) placed.set(index, { continueOnFailure: false });
  }
  return [...placed].flatMap(([index, { sequenceKey, continueOnFailure }]) => {
    const flow = flows[index];
    if (!flow) return [];
    const spec = {
      name: storable(flow.name || flow.path || `flow ${index + 1}`, 200),
      path: storable(flow.path, 1000),
      continue_on_failure: flag(continueOnFailure),
    };
    return [{ spec, sequenceKey, flow: Buffer.from(toBinary(FlowSchema, flow)) }];
  });
}

function checkTaskCount(count: number): void {
  if (count > limits.tasksPerRun) {
    throw invalid(
      "flows",
      `this run would have ${count} tasks, and one holds at most ${limits.tasksPerRun}; split it`,
    );
  }
}
