import { join, resolve } from "node:path";
import { z } from "zod";
import { checkServerUrl, isLoopback } from "../core/address.js";
import { formatDuration, parseDurationMs } from "../core/duration.js";
import { invalid } from "../core/error.js";
import { homePath } from "../core/files/home.js";
import { parseJson } from "../core/files/json-file.js";
import { looksLikeId } from "../core/ids.js";
import { digestOf, isBearerText } from "../core/secrets.js";
import {
  duration,
  nameOf,
  readSettings,
  type Setting,
  type SettingSource,
  type SettingValues,
  text,
  toggle,
} from "../core/settings.js";
import { parseS3Url, type S3Location } from "./artifacts/s3-location.js";
import { oldestAgentVersion, parseOldestAgent } from "./operations/agent-versions.js";
import type { DatabaseLocation } from "./storage/connection.js";

const weakSecret = "must be at least 16 characters with no spaces; try `openssl rand -hex 32`";
const secret = z.string().min(16, weakSecret).refine(isBearerText, weakSecret).transform(digestOf);

/** Zod's own message quotes an unknown key, which may be a secret. */
const entryErrors = { error: "must be an object with only the known keys" };

const listedTokens = z.array(
  z.preprocess(
    (entry) => (typeof entry === "string" ? { token: entry } : entry),
    z
      .strictObject(
        {
          token: secret,
          site: z.string().optional(),
          expires_at: z.iso.datetime({ offset: true }).transform(Date.parse).optional(),
        },
        entryErrors,
      )
      .transform(({ token, site, expires_at }) => ({ digest: token, site, expiresAt: expires_at })),
  ),
);

const staticHosts = z.array(
  z
    .strictObject(
      {
        host_id: z
          .string()
          .regex(/^[\w.:@-]{1,100}$/, "may hold letters, digits and _ . : @ -")
          .refine((id) => !looksLikeId(id), "looks like an id that the server makes"),
        token: secret,
        site: z.string().optional(),
      },
      entryErrors,
    )
    .transform(({ host_id, token, site }) => ({ hostId: host_id, digest: token, site })),
);

export const serverSettings = {
  listen: {
    env: "CLOUD_LISTEN",
    flag: "--listen <host:port>",
    help: "where to listen",
    fallback: "127.0.0.1:8001",
    parse: parseListen,
  },
  publicUrl: {
    env: "CLOUD_PUBLIC_URL",
    flag: "--public-url <url>",
    help: "the address that join strings give to hosts",
    parse: checkServerUrl,
  },
  peerUrl: {
    env: "CLOUD_PEER_URL",
    flag: "--peer-url <url>",
    help: "the address at which other servers reach this one; by default its own name and port",
    parse: checkServerUrl,
  },
  dataDir: {
    env: "CLOUD_DATA_DIR",
    flag: "--data-dir <dir>",
    help: "holds the database, artifacts, certificates and admin-token",
    fallback: homePath("server"),
    parse: folder,
  },
  databaseUrl: {
    env: "CLOUD_DATABASE_URL",
    flag: "--database-url <url>",
    help: "postgres://… or sqlite:FILE; by default SQLite in the data folder",
    parse: parseDatabaseUrl,
  },
  notifications: {
    env: "CLOUD_NOTIFICATIONS",
    flag: "--notifications <true|false>",
    help: "use PostgreSQL's LISTEN to hear of other servers' commits at once",
    fallback: "true",
    parse: toggle,
  },
  notificationsUrl: {
    env: "CLOUD_NOTIFICATIONS_URL",
    flag: "--notifications-url <url>",
    help: "a direct address for LISTEN, where --database-url is a pool such as PgBouncer",
    parse: parsePostgresUrl,
  },
  databaseTimeoutMs: duration(
    "CLOUD_DATABASE_TIMEOUT",
    "--database-timeout",
    "30s",
    "how long PostgreSQL may leave a statement unanswered",
  ),
  artifactDir: {
    env: "CLOUD_ARTIFACT_DIR",
    flag: "--artifact-dir <dir>",
    help: "holds artifacts; by default artifacts/ in the data folder",
    parse: folder,
  },
  s3Url: {
    env: "CLOUD_S3_URL",
    flag: "--s3-url <url>",
    help: "keep artifacts at https://ENDPOINT/BUCKET/PREFIX, not in a folder",
    parse: parseS3Url,
  },
  s3Region: {
    env: "CLOUD_S3_REGION",
    flag: "--s3-region <region>",
    help: "the bucket's region",
    fallback: "us-east-1",
    parse: text,
  },
  s3AccessKeyId: {
    env: "CLOUD_S3_ACCESS_KEY_ID",
    flag: "--s3-access-key-id <id>",
    help: "a key that may put, get, list and delete there",
    parse: text,
  },
  s3SecretAccessKey: {
    env: "CLOUD_S3_SECRET_ACCESS_KEY",
    flag: "--s3-secret-access-key <secret>",
    help: "its secret",
    parse: text,
  },
  caDir: {
    env: "CLOUD_CA_DIR",
    flag: "--ca-dir <dir>",
    help: "holds the server's own authority; by default the data folder",
    parse: folder,
  },
  tlsCert: {
    env: "CLOUD_TLS_CERT",
    flag: "--tls-cert <file>",
    help: "a certificate chain to serve, in PEM",
    parse: text,
  },
  tlsKey: { env: "CLOUD_TLS_KEY", flag: "--tls-key <file>", help: "its private key", parse: text },
  ownTls: {
    env: "CLOUD_OWN_TLS",
    flag: "--own-tls",
    help: "serve TLS from the server's own authority on loopback too",
    fallback: "false",
    parse: toggle,
  },
  behindProxy: {
    env: "CLOUD_BEHIND_PROXY",
    flag: "--behind-proxy",
    help: "a proxy ends TLS, so take clear text from any address",
    fallback: "false",
    parse: toggle,
  },
  adminTokenDigest: {
    env: "CLOUD_ADMIN_TOKEN",
    flag: "--admin-token <token>",
    help: "the administrator's key, in place of the admin-token file",
    parse: parseSecret,
  },
  metricsTokenDigest: {
    env: "CLOUD_METRICS_TOKEN",
    flag: "--metrics-token <token>",
    help: "the bearer token that opens /metrics, which is closed without one",
    parse: parseSecret,
  },
  listedTokens: {
    env: "CLOUD_ENROLLMENT_TOKENS_JSON",
    flag: "--enrollment-tokens-json <json>",
    help: "one-time enrollment tokens",
    fallback: "[]",
    parse: (field, json) =>
      parseJson(
        field,
        json,
        listedTokens,
        'write ["TOKEN"] or [{"token": "…", "site": "…", "expires_at": "2030-01-31T12:00:00Z"}]',
      ),
  },
  staticHosts: {
    env: "CLOUD_HOST_CREDENTIALS_JSON",
    flag: "--host-credentials-json <json>",
    help: "hosts that need no enrollment",
    fallback: "[]",
    parse: (field, json) =>
      parseJson(field, json, staticHosts, 'write [{"host_id": "…", "token": "…", "site": "…"}]'),
  },
  selfService: {
    env: "CLOUD_SELF_SERVICE_ENROLLMENT_ENABLED",
    flag: "--self-service-enrollment",
    help: "let an agent with no token enroll",
    fallback: "false",
    parse: toggle,
  },
  selfServiceSite: {
    env: "CLOUD_SELF_SERVICE_SITE",
    flag: "--self-service-site <site>",
    help: "put such hosts in this ordinary site, not each in its own",
    parse: text,
  },
  heartbeatMs: duration("CLOUD_HEARTBEAT", "--heartbeat", "10s", "how often hosts heartbeat"),
  offlineAfterMs: duration(
    "CLOUD_OFFLINE_AFTER",
    "--offline-after",
    "45s",
    "the silence after which a host is offline",
  ),
  leaseMs: duration("CLOUD_LEASE", "--lease", "45s", "how long a lease lasts unless renewed"),
  holdMs: duration(
    "CLOUD_LEASE_HOLD",
    "--lease-hold",
    "35s",
    "how long an agent trusts a lease that it cannot renew",
  ),
  keepaliveMs: duration("CLOUD_KEEPALIVE", "--keepalive", "15s", "the longest silence on a stream"),
  reconnectMinMs: duration(
    "CLOUD_RECONNECT_MIN",
    "--reconnect-min",
    "500ms",
    "an agent's first reconnection waits up to this",
  ),
  reconnectMaxMs: duration(
    "CLOUD_RECONNECT_MAX",
    "--reconnect-max",
    "30s",
    "and later ones up to this",
  ),
  pollMs: duration(
    "CLOUD_POLL",
    "--poll",
    "1s",
    "how often to look for expiries and for what notifications missed",
  ),
  tokenTtlMs: duration(
    "CLOUD_TOKEN_TTL",
    "--token-ttl",
    "15m",
    "the default life of an enrollment token",
  ),
  listedTokenTtlMs: duration(
    "CLOUD_LISTED_TOKEN_TTL",
    "--listed-token-ttl",
    "7d",
    "the default life of a token from the settings, from first sight",
  ),
  loginTtlMs: duration("CLOUD_LOGIN_TTL", "--login-ttl", "7d", "how long a user stays signed in"),
  queueTimeoutMs: duration(
    "CLOUD_QUEUE_TIMEOUT",
    "--queue-timeout",
    "2h",
    "the default time that a task may wait",
  ),
  runTimeoutMs: duration(
    "CLOUD_RUN_TIMEOUT",
    "--run-timeout",
    "30m",
    "the default time that an attempt may run",
  ),
  sessionIdleMs: duration(
    "CLOUD_SESSION_IDLE",
    "--session-idle",
    "5m",
    "the default time after which an unused session ends",
  ),
  sessionMaxAgeMs: duration(
    "CLOUD_SESSION_MAX_AGE",
    "--session-max-age",
    "2h",
    "how long a session lasts unless it is extended",
  ),
  artifactTtlMs: duration(
    "CLOUD_ARTIFACT_TTL",
    "--artifact-ttl",
    "30d",
    "how long artifacts are kept",
  ),
  historyTtlMs: duration(
    "CLOUD_HISTORY_TTL",
    "--history-ttl",
    "90d",
    "how long runs and sessions are kept after they end",
  ),
  drainMs: {
    env: "CLOUD_DRAIN",
    flag: "--drain <duration>",
    help: "how long a stopping server fails /readyz while it still serves",
    parse: parseDurationMs,
  },
  oldestAgent: {
    env: "CLOUD_MIN_AGENT_VERSION",
    flag: "--min-agent-version <version>",
    help: "the oldest agent to serve",
    fallback: oldestAgentVersion,
    parse: parseOldestAgent,
  },
  maxQueuedTasks: count(
    "CLOUD_MAX_QUEUED_TASKS",
    "--max-queued-tasks",
    "100000",
    "the most tasks that one tenant may have queued",
  ),
  maxStreams: count(
    "CLOUD_MAX_STREAMS",
    "--max-streams",
    "500",
    "the most streams that one user or key may hold on one server",
  ),
  maxWaitingAcquires: count(
    "CLOUD_MAX_WAITING_ACQUIRES",
    "--max-waiting-acquires",
    "250",
    "the most sessions that one user or key may be waiting for",
  ),
} as const satisfies Record<string, Setting>;

export type Settings = SettingValues<typeof serverSettings> & {
  database: DatabaseLocation;
  artifactDir: string;
  caDir: string;
  s3: S3Location | undefined;
  tls: "none" | "given" | "own";
  /** The digests of every secret that the settings list. */
  listedDigests: ReadonlySet<string>;
};

export function readServerSettings(source: SettingSource): Settings {
  const values = readSettings(serverSettings, source);
  checkTiming(values);
  const digests = [...values.listedTokens, ...values.staticHosts].map((entry) => entry.digest);
  if (values.adminTokenDigest) digests.push(values.adminTokenDigest);
  if (new Set(digests).size < digests.length) {
    const names = [serverSettings.listedTokens, serverSettings.staticHosts].map(({ env }) => env);
    throw invalid(names.join(", "), "one secret is listed twice; give each entry its own");
  }
  if (new Set(values.staticHosts.map((host) => host.hostId)).size < values.staticHosts.length) {
    throw invalid(nameOf(serverSettings.staticHosts), "one host_id is listed twice");
  }
  return {
    ...values,
    database: values.databaseUrl ?? {
      dialect: "sqlite",
      path: join(values.dataDir, "tapfleet.db"),
    },
    artifactDir: values.artifactDir ?? join(values.dataDir, "artifacts"),
    caDir: values.caDir ?? values.dataDir,
    s3: chooseS3(values),
    tls: chooseTls(values),
    listedDigests: new Set(digests),
  };
}

function checkTiming(values: SettingValues<typeof serverSettings>): void {
  const floors = [
    ["offlineAfterMs", 3 * values.heartbeatMs, "three heartbeats"],
    ["holdMs", 2 * values.heartbeatMs, "two heartbeats"],
    ["leaseMs", values.holdMs + values.heartbeatMs, "--lease-hold and one heartbeat"],
    ["reconnectMaxMs", values.reconnectMinMs, "--reconnect-min"],
    ["historyTtlMs", values.artifactTtlMs, "--artifact-ttl"],
  ] as const;
  for (const [key, floorMs, meaning] of floors) {
    if (values[key] < floorMs) {
      const problem = `must be at least ${meaning}, which is ${formatDuration(floorMs)}`;
      throw invalid(nameOf(serverSettings[key]), problem);
    }
  }
  for (const key of [
    "leaseMs",
    "keepaliveMs",
    "reconnectMaxMs",
    "pollMs",
    "databaseTimeoutMs",
    "drainMs",
    "runTimeoutMs",
    "sessionIdleMs",
    "sessionMaxAgeMs",
  ] as const) {
    if ((values[key] ?? 0) > 86_400_000)
      throw invalid(nameOf(serverSettings[key]), "must be at most 1d");
  }
}

function chooseTls(values: SettingValues<typeof serverSettings>): Settings["tls"] {
  const { tlsCert, tlsKey, ownTls, behindProxy, publicUrl } = values;
  if (Boolean(tlsCert) !== Boolean(tlsKey)) {
    throw invalid("--tls-cert, --tls-key", "give both or neither");
  }
  if ([tlsCert, ownTls, behindProxy].filter(Boolean).length > 1) {
    throw invalid("--tls-cert, --own-tls, --behind-proxy", "give only one of these");
  }
  if (behindProxy && !publicUrl) {
    throw invalid("--behind-proxy", "needs --public-url, the address at which the proxy answers");
  }
  if (behindProxy) return "none";
  if (publicUrl?.startsWith("http:") && !isLoopback(new URL(publicUrl).hostname)) {
    throw invalid(nameOf(serverSettings.publicUrl), "must be https off loopback");
  }
  if (tlsCert) return "given";
  return ownTls || !isLoopback(values.listen.host) ? "own" : "none";
}

function chooseS3(values: SettingValues<typeof serverSettings>): S3Location | undefined {
  const { s3Url, s3Region: region, s3AccessKeyId: accessKeyId } = values;
  const { s3SecretAccessKey: secretAccessKey } = values;
  if (!s3Url && !accessKeyId && !secretAccessKey) return undefined;
  if (!s3Url || !accessKeyId || !secretAccessKey) {
    const names = "CLOUD_S3_URL, CLOUD_S3_ACCESS_KEY_ID, CLOUD_S3_SECRET_ACCESS_KEY";
    throw invalid(names, "give all three, or none");
  }
  if (values.artifactDir) throw invalid("CLOUD_S3_URL, CLOUD_ARTIFACT_DIR", "give only one");
  return { ...s3Url, region, accessKeyId, secretAccessKey };
}

function parseListen(field: string, address: string): { host: string; port: number } {
  const [, bracketed, plain, port] = /^(?:\[(.+)]|([^:]*)):(\d{1,5})$/.exec(address) ?? [];
  if (port === undefined || Number(port) > 65_535) {
    throw invalid(field, `"${address}" is not HOST:PORT; write 127.0.0.1:8001 or 0.0.0.0:8001`);
  }
  return { host: bracketed ?? (plain || "0.0.0.0"), port: Number(port) };
}

function parseDatabaseUrl(field: string, url: string): DatabaseLocation {
  if (/^postgres(ql)?:\/\//.test(url)) return { dialect: "postgres", url };
  const [, path] = /^sqlite:(?:\/\/)?(.+)$/.exec(url) ?? [];
  if (!path) throw invalid(field, "must be postgres://USER:PASSWORD@HOST/DATABASE or sqlite:FILE");
  return { dialect: "sqlite", path: resolve(path) };
}

function parsePostgresUrl(field: string, url: string): string {
  if (/^postgres(ql)?:\/\//.test(url)) return url;
  throw invalid(field, "must be postgres://USER:PASSWORD@HOST/DATABASE");
}

function parseSecret(field: string, token: string): string {
  return parseJson(field, JSON.stringify(token), secret, "then start again");
}

function folder(_field: string, path: string): string {
  return resolve(path);
}

function count(
  env: string,
  flag: string,
  fallback: string,
  help: string,
): Setting<number> & { fallback: string } {
  const parse = (field: string, written: string): number => {
    if (/^[1-9]\d{0,8}$/.test(written)) return Number(written);
    throw invalid(field, `"${written}" is not a whole number above 0`);
  };
  return { env, flag: `${flag} <count>`, help, fallback, parse };
}
