import { randomUUID } from "node:crypto";
import { expect, onTestFinished } from "vitest";
import type { TapfleetClient } from "../../client/client.js";
import type { TapfleetError } from "../../core/error.js";
import { digestOf, newSecret } from "../../core/secrets.js";
import { Driver, Health } from "../../gen/tapfleet/v1/fleet_pb.js";
import type { WatchAssignmentsResponse } from "../../gen/tapfleet/v1/host_service_pb.js";
import { TaskState } from "../../gen/tapfleet/v1/task_pb.js";
import type { ControlPlane } from "./control-plane.js";

type Request<
  Service extends keyof TapfleetClient,
  Method extends keyof TapfleetClient[Service],
> = TapfleetClient[Service][Method] extends (request: infer R) => unknown
  ? Omit<R, "$typeName">
  : never;

export interface PhoneSpec {
  name: string;
  model?: string;
  ios?: string;
  labels?: Record<string, string>;
}

/** What an agent saves before it enrolls. */
export function newInstance() {
  const secret = newSecret("host");
  return { secret, request: { instanceId: randomUUID(), secretDigest: digestOf(secret) } };
}

/** A host that makes the agent's real calls one at a time, so that a test chooses their order. */
export class ScriptedHost {
  processNumber = 0;
  readonly deviceIds: string[] = [];
  client: TapfleetClient;

  constructor(
    plane: ControlPlane,
    readonly id: string,
    readonly secret: string,
  ) {
    this.client = plane.as(secret);
  }

  /** Enrolls a host with healthy, idle phones. */
  static async join(
    plane: ControlPlane,
    options: { name?: string; site?: string; token?: string; phones?: (string | PhoneSpec)[] } = {},
  ) {
    const { name = "mini", site, phones = ["phone"] } = options;
    const { secret, request } = newInstance();
    const token = options.token ?? (await plane.enrollmentToken({ site }));
    const { host } = await plane
      .as()
      .enrollment.enrollHost({ ...request, token, displayName: name });
    const scripted = new ScriptedHost(plane, host?.id ?? "", secret);
    await scripted.start();
    for (const phone of phones)
      await scripted.addPhone(typeof phone === "string" ? { name: phone } : phone);
    await scripted.heartbeat();
    return scripted;
  }

  /** The first phone's id. */
  get deviceId() {
    return this.deviceIds[0] ?? expect.unreachable();
  }

  async start() {
    this.processNumber = (
      await this.client.host.startProcess({ processKey: randomUUID() })
    ).processNumber;
  }

  async addPhone({ name, model = "iPhone 16", ios = "18.2", labels }: PhoneSpec) {
    const { deviceId } = await this.client.enrollment.enrollDevice({
      processNumber: this.processNumber,
      localName: name,
      driver: Driver.WDA,
      labels,
      facts: { model, iosVersion: ios },
    });
    if (!this.deviceIds.includes(deviceId)) this.deviceIds.push(deviceId);
    return deviceId;
  }

  heartbeat(request: Request<"host", "heartbeat"> = {}) {
    const devices = this.deviceIds.map((deviceId) => ({
      deviceId,
      driver: Driver.WDA,
      health: Health.HEALTHY,
    }));
    return this.client.host.heartbeat({ processNumber: this.processNumber, devices, ...request });
  }

  /** Gives nothing if the device got no work. */
  async tryClaim(deviceId = this.deviceId, claimId: string = randomUUID()) {
    const { grants } = await this.client.host.claim({
      processNumber: this.processNumber,
      claims: [{ claimId, deviceId }],
    });
    const [grant] = grants;
    return grant?.work.case === "task" ? { ...grant, ...grant.work.value } : undefined;
  }

  async claim(deviceId = this.deviceId, claimId?: string) {
    return (await this.tryClaim(deviceId, claimId)) ?? expect.unreachable("the claim got no work");
  }

  async report(
    attemptId: string,
    state = TaskState.SUCCEEDED,
    more: {
      message?: string;
      untouched?: boolean;
      installFailed?: boolean;
      secretOnScreen?: boolean;
      phoneReset?: boolean;
    } = {},
  ) {
    const results = [{ attemptId, state, ...more }];
    const { answers } = await this.client.host.reportResults({
      processNumber: this.processNumber,
      results,
    });
    return answers[0]?.verdict;
  }

  /** Claims and finishes one task, and gives its id. */
  async work(state = TaskState.SUCCEEDED, deviceId = this.deviceId) {
    const { attemptId, taskId } = await this.claim(deviceId);
    await this.report(attemptId, state);
    return taskId;
  }

  upload(attemptId: string, name: string, data: Uint8Array, sha256 = digestOf(data)) {
    const header = {
      processNumber: this.processNumber,
      attemptId,
      name,
      contentType: name.endsWith(".json") ? "application/json" : "image/png",
      sha256,
    };
    return this.client.host.uploadArtifact(
      (async function* () {
        yield { part: { case: "header" as const, value: header } };
        yield { part: { case: "chunk" as const, value: data } };
      })(),
    );
  }

  /** Opens the assignment stream and collects what comes. Resolves once it is greeted or refused. */
  async watch() {
    const closing = new AbortController();
    onTestFinished(() => closing.abort());
    const stream = {
      messages: [] as WatchAssignmentsResponse["message"][],
      offered: [] as string[],
      error: undefined as TapfleetError | undefined,
      close: () => closing.abort(),
    };
    const follow = async () => {
      const request = { processNumber: this.processNumber };
      for await (const { message } of this.client.host.watchAssignments(request, {
        signal: closing.signal,
      })) {
        stream.messages.push(message);
        if (message.case === "assignment") stream.offered.push(...message.value.deviceIds);
      }
    };
    follow().catch((error) => (stream.error = error));
    await expect.poll(() => stream.messages.length > 0 || stream.error).toBeTruthy();
    return stream;
  }
}
