import { expect, test } from "vitest";
import { limits } from "../../core/limits.js";
import { startControlPlane } from "../support/control-plane.js";
import { onChosenDatabase } from "../support/databases.js";
import { newInstance } from "../support/scripted-host.js";
import { postJson, refusal } from "./rig.js";

const secret = "do-not-quote-0123456789";
const tokens = "CLOUD_ENROLLMENT_TOKENS_JSON";
const hosts = "CLOUD_HOST_CREDENTIALS_JSON";

test.for<[string, Record<string, unknown>]>([
  ["CLOUD_LISTEN", { CLOUD_LISTEN: "8001" }],
  ["CLOUD_HEARTBEAT", { CLOUD_HEARTBEAT: "often" }],
  ["CLOUD_OFFLINE_AFTER", { CLOUD_OFFLINE_AFTER: "1s" }],
  ["CLOUD_PUBLIC_URL", { CLOUD_PUBLIC_URL: "http://fleet.example" }],
  ["CLOUD_PUBLIC_URL", { CLOUD_PUBLIC_URL: `https://user:${secret}@fleet.example` }],
  ["CLOUD_DATABASE_URL", { CLOUD_DATABASE_URL: `mysql://user:${secret}@127.0.0.1/db` }],
  ["CLOUD_ADMIN_TOKEN", { CLOUD_ADMIN_TOKEN: `${secret} and more` }],
  ["CLOUD_SELF_SERVICE_SITE", { CLOUD_SELF_SERVICE_SITE: "default/a/b" }],
  ["--public-url", { CLOUD_BEHIND_PROXY: "true" }],
  ["--tls-key", { CLOUD_TLS_CERT: import.meta.filename }],
  ["--tls-key", { CLOUD_TLS_CERT: import.meta.filename, CLOUD_TLS_KEY: `-----BEGIN ${secret}` }],
  ["--tls-key", { CLOUD_TLS_CERT: import.meta.filename, CLOUD_TLS_KEY: import.meta.filename }],
  [tokens, { [tokens]: `[${secret}]` }],
  [tokens, { [tokens]: [secret, secret] }],
  [`${tokens}[0]`, { [tokens]: [{ token: "x".repeat(20), [secret]: "lab" }] }],
  [`${tokens}[0].expires_at`, { [tokens]: [{ token: secret, expires_at: "soon" }] }],
  [tokens, { [tokens]: [{ token: secret, site: "nobody/lab" }] }],
  [`${hosts}[0].host_id`, { [hosts]: [{ token: secret }] }],
  [hosts, { [hosts]: [{ host_id: "rack", token: secret, site: "" }] }],
])("a bad %s stops the start, and no secret is quoted", async ([name, values]) => {
  const env = Object.entries(values).map(([key, value]) => [
    key,
    typeof value === "string" ? value : JSON.stringify(value),
  ]);
  const { code, message } = await refusal(startControlPlane("sqlite", Object.fromEntries(env)));
  expect(code).toBe("invalid_argument");
  expect(message).toContain(name);
  expect(message).not.toContain(secret);
});

onChosenDatabase((dialect) => {
  test("an oversized or malformed request gets a short, clear error", async () => {
    const plane = await startControlPlane(dialect);
    const { access, enrollment, events, fleet } = plane.admin;
    const long = limits.messageBytes - 100;
    const cases: [() => Promise<unknown>, RegExp][] = [
      [() => access.createSite({ name: "x".repeat(limits.messageBytes) }), /larger than/],
      [() => fleet.getHost({ host: `${"/".repeat(long)}\nx` }), /^host: is over 201 characters/],
      [() => fleet.getHost({ host: "a\0b" }), /^host: cannot hold control/],
      [() => events.listEvents({ filter: { types: ["é".repeat(long / 2)] } }), /^filter.types: /],
      [() => fleet.listHosts({ cursor: "' or 1" }), /^cursor: /],
      [() => fleet.createEnrollmentToken({ ttl: { seconds: -1n } }), /^ttl: /],
      [() => access.createApiKey({ name: "ci", access: { role: 99 } }), /^access.role: /],
      [
        () => enrollment.enrollHost({ ...newInstance().request, instanceId: "1" }),
        /^instance_id: /,
      ],
      [
        () => enrollment.enrollHost({ ...newInstance().request, secretDigest: secret }),
        /^secret_digest: /,
      ],
    ];
    const before = await plane.eventTypes();
    for (const [call, expected] of cases) {
      const { message } = await refusal(call());
      expect(message).toMatch(expected);
      expect(message.length).toBeLessThanOrEqual(2000);
    }
    expect(await plane.eventTypes()).toEqual(before);
  });
});

test("malformed JSON is refused, and a misspelled field is named", async () => {
  const plane = await startControlPlane("sqlite");
  for (const [body, expected] of [
    ['{"username": ', /cannot decode/],
    [`{"username": "tester", "pasword": "${secret}"}`, /"pasword" is unknown/],
    [`{"username": "tester", "password": ["${secret}"]}`, /LoginRequest.password/],
  ] as const) {
    const reply = await postJson(plane.url, "AccessService/Login", body);
    const { code, message } = (await reply.json()) as Record<string, string>;
    expect([code, message]).toEqual(["invalid_argument", expect.stringMatching(expected)]);
    expect(message).not.toContain(secret);
  }
});
