import { request } from "node:http";
import { text } from "node:stream/consumers";
import { gzipSync } from "node:zlib";
import { create, toBinary } from "@bufbuild/protobuf";
import { Client, credentials, Metadata, status } from "@grpc/grpc-js";
import { expect, onTestFinished, test } from "vitest";
import { limits } from "../../core/limits.js";
import { ReportResultsRequestSchema } from "../../gen/tapfleet/v1/host_service_pb.js";
import { outcome } from "../access/rig.js";
import { type ControlPlane, startControlPlane } from "../support/control-plane.js";
import { ScriptedHost } from "../support/scripted-host.js";

const results = [{ attemptId: "none", message: "x".repeat(4 * limits.messageBytes) }];

function post(
  plane: ControlPlane,
  path: string,
  type: string,
  body: Uint8Array | string,
  more = {},
) {
  const headers = { "content-type": type, authorization: `Bearer ${plane.adminToken}`, ...more };
  return fetch(`${plane.url}/tapfleet.v1.${path}`, { method: "POST", headers, body });
}

test("a large request is read only from a caller who may make it", async () => {
  const plane = await startControlPlane("sqlite");
  const host = await ScriptedHost.join(plane);

  // The answer comes though most of the body is never sent.
  const unfinished = request(`${plane.url}/tapfleet.v1.HostService/ReportResults`, {
    method: "POST",
    headers: { "content-type": "application/proto", "content-length": 60 * 2 ** 20 },
  });
  unfinished.on("error", () => {}).write(Buffer.alloc(limits.messageBytes + 1));
  const answer = await new Promise<string>((resolve) =>
    unfinished.on("response", (response) => resolve(text(response))),
  );
  unfinished.destroy();
  expect(JSON.parse(answer).code).toBe("unauthenticated");

  const large = { processNumber: host.processNumber, results };
  const codes = [plane.as(), plane.admin, host.client].map((client) =>
    outcome(client.host.reportResults(large)),
  );
  expect(await Promise.all(codes)).toEqual(["unauthenticated", "permission_denied", "ok"]);
});

test("a compressed request may not inflate past the small limit", async () => {
  const plane = await startControlPlane("sqlite");
  const send = async (message: object) => {
    const bytes = toBinary(ReportResultsRequestSchema, create(ReportResultsRequestSchema, message));
    const headers = { "content-encoding": "gzip", authorization: "" };
    const path = "HostService/ReportResults";
    return (await post(plane, path, "application/proto", gzipSync(bytes), headers)).json();
  };
  expect(await send({ results })).toMatchObject({ code: "resource_exhausted" });
  expect(await send({})).toMatchObject({ code: "unauthenticated" });
});

test("a malformed body is an invalid argument in every protocol, and is not quoted", async () => {
  const plane = await startControlPlane("sqlite");
  const garbage = Buffer.of(0x0a, 0x7f, 0x01);
  const json = '{"password": hunter2hunter2}';
  const framed = (body: Buffer) => Buffer.concat([Buffer.of(0, 0, 0, 0, body.length), body]);
  const query = new URLSearchParams({ connect: "v1", encoding: "json", message: json });
  const replies = await Promise.all([
    post(plane, "AccessService/Login", "application/proto", garbage),
    post(plane, "AccessService/Login", "application/json", json),
    post(plane, "AccessService/Login", "application/grpc-web", framed(garbage)),
    post(plane, "AccessService/Login", "application/grpc-web+json", framed(Buffer.from(json))),
    post(plane, "EventService/WatchEvents", "application/connect+proto", framed(garbage)),
    post(plane, "EventService/WatchEvents", "application/connect+json", framed(Buffer.from(json))),
    fetch(`${plane.url}/tapfleet.v1.FleetService/ListHosts?${query.toString()}`),
  ]);
  for (const reply of replies) {
    const said = await reply.text();
    expect(said).toMatch(/"invalid_argument"|grpc-status: 3/);
    expect(said + plane.logLines.join()).not.toContain("hunter2");
  }

  const grpc = new Client(`127.0.0.1:${plane.port}`, credentials.createInsecure());
  onTestFinished(() => grpc.close());
  const same = (bytes: Buffer) => bytes;
  const error = await new Promise((resolve) =>
    grpc.makeUnaryRequest(
      "/tapfleet.v1.AccessService/Login",
      same,
      same,
      garbage,
      new Metadata(),
      resolve,
    ),
  );
  expect(error).toMatchObject({ code: status.INVALID_ARGUMENT });
});
