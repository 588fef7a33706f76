import { create, toBinary } from "@bufbuild/protobuf";
import type { Duration } from "@bufbuild/protobuf/wkt";
import type { Command } from "commander";
import { referToApp } from "../../client/apps/upload.js";
import { checkSkips, loadSuite, type LoadSuiteOptions } from "../../client/flows/index.js";
import { invalid } from "../../core/error.js";
import { findShellVariables } from "../../core/flow/shell-variables.js";
import { limits } from "../../core/limits.js";
import { checkSelector } from "../../core/selector.js";
import {
  type SubmitRunRequest,
  SubmitRunRequestSchema,
} from "../../gen/tapfleet/v1/task_service_pb.js";
import { addConnectionOptions, withClient } from "../connection.js";
import { leaveRoomForBuffers } from "../heap.js";
import {
  collect,
  durationOf,
  nonEmpty,
  parseSelector,
  selectHelp,
  wholeNumber,
} from "../options.js";
import { addFlowOptions } from "../runs/flow-flags.js";
import { type LaunchOptions, launchRun } from "../runs/launch.js";
import { addDetachOption, addOutputOptions } from "../runs/outputs.js";
import {
  addVariableOptions,
  readVariables,
  type VariableOptions,
  withShellVariables,
} from "../runs/variables.js";

interface RunOptions extends LaunchOptions, LoadSuiteOptions, VariableOptions {
  skip?: string[];
  app?: string;
  device?: string[];
  select?: string[];
  all?: boolean;
  wait?: boolean;
  tenant?: string;
  name?: string;
  retries?: number;
  retryLost?: boolean;
  priority?: number;
  timeout?: Duration;
  queueTimeout?: Duration;
}

/** Room for the idempotency key that the client adds. */
const keyBytes = 64;

export function define(command: Command): void {
  addVariableOptions(addFlowOptions(command.optionsGroup("Flows:")))
    .option(
      "--app <app>",
      "install this first: an .ipa, a build's id or a bundle id",
      nonEmpty("--app"),
    )
    .optionsGroup("Phones:")
    .option("--device <id>", "only this device, by id, name or host/name", collect)
    .option("--select <KEY=VALUE>", selectHelp, collect)
    .option("--all", "run each flow once on every matching device")
    .option("--wait", "queue even if no device matches; with --all, wait for offline ones")
    .option("--tenant <tenant>", "for a platform administrator", nonEmpty("--tenant"))
    .optionsGroup("The run:")
    .option("--name <name>", "what lists and reports call it")
    .option(
      "--retries <count>",
      "further attempts after a failure or error",
      wholeNumber("--retries"),
    )
    .option("--retry-lost", "also retry a lost task, although it may have run")
    .option("--priority <number>", "from -100 to 100; higher goes first", wholeNumber("--priority"))
    .option("--timeout <duration>", "how long one attempt may run", durationOf("--timeout"))
    .option("--queue-timeout <duration>", "how long a task may wait", durationOf("--queue-timeout"))
    .option(
      "--idempotency-key <key>",
      "a repeat gives the same run",
      nonEmpty("--idempotency-key"),
    );
  addConnectionOptions(addOutputOptions(addDetachOption(command))).action(
    async (paths: string[], options: RunOptions) => {
      const request = await buildRequest(paths, options);
      const { app, tenant } = options;
      if (app) {
        leaveRoomForBuffers();
        request.app = await withClient(command, (client) => referToApp(client, app, { tenant }));
      }
      await launchRun(command, (client, call) => client.tasks.submitRun(request, call));
    },
  );
}

async function buildRequest(paths: string[], options: RunOptions): Promise<SubmitRunRequest> {
  const { skip: skips = [], device = [], select = [], retries = 0 } = options;
  if (retries < 0) throw invalid("--retries", "cannot be negative");
  if (options.retryLost && retries === 0) throw invalid("--retry-lost", "needs --retries too");
  if (device.length > 1) throw invalid("--device", "takes one device; for several, use --select");
  const named = device.map((id) => `device=${nonEmpty("--device")(id)}`);
  const selector = checkSelector(parseSelector([...named, ...select]));
  const values = readVariables(options);
  const suite = await loadSuite(paths, options);
  checkSkips(suite, skips, options.app !== undefined);

  const { name, tenant, wait, priority, retryLost, queueTimeout, idempotencyKey } = options;
  const request = create(SubmitRunRequestSchema, {
    ...suite,
    ...withShellVariables(values, findShellVariables(suite.flows)),
    selector,
    skips,
    name,
    tenant,
    wait,
    priority,
    retries,
    retryLost,
    queueTimeout,
    idempotencyKey,
    allDevices: options.all,
    runTimeout: options.timeout,
  });
  const bytes = toBinary(SubmitRunRequestSchema, request).length + keyBytes;
  if (bytes > limits.bulkMessageBytes) {
    const limit = `${limits.bulkMessageBytes / 2 ** 20} MiB`;
    const size = `${(bytes / 2 ** 20).toFixed(1)} MiB`;
    throw invalid(
      "flows",
      `with their files they come to ${size}, and a run holds ${limit}; split it`,
    );
  }
  return request;
}
