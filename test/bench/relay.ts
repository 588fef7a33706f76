import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import { request } from "undici";
import { startAppium } from "./peers/appium.js";
import { defer } from "./rig/cleanup.js";
import { median, printTable, sample, timeMs } from "./rig/figures.js";
import { startAgent, startPhones, startServer } from "./rig/tapfleet.js";

interface Command {
  method: "GET" | "POST";
  path: string;
  body?: string;
}

const moves = [
  { type: "pointerMove", duration: 0, x: 5, y: 5 },
  { type: "pointerDown", button: 0 },
  { type: "pause", duration: 50 },
  { type: "pointerUp", button: 0 },
];
const finger = { type: "pointer", id: "finger", parameters: { pointerType: "touch" } };
const tap = JSON.stringify({ actions: [{ ...finger, actions: moves }] });

const commands: Record<string, Command> = {
  Tap: { method: "POST", path: "/actions", body: tap },
  "Page source": { method: "GET", path: "/source" },
  "1 MB screenshot": { method: "GET", path: "/screenshot" },
};

async function send(base: string, { method, path, body }: Command) {
  const headers = { "content-type": "application/json" };
  const reply = await request(base + path, { method, headers, body: body ?? null });
  return { status: reply.statusCode, body: Buffer.from(await reply.body.arrayBuffer()) };
}

async function openSession(base: string, alwaysMatch: object) {
  const body = JSON.stringify({ capabilities: { alwaysMatch } });
  const reply = await send(base, { method: "POST", path: "/session", body });
  return `${base}/session/${JSON.parse(reply.body.toString()).value.sessionId}`;
}

/** A simulated phone behind a front that gives the measured replies from memory, so at once. */
async function startInstantPhone() {
  const [phone] = await startPhones(1);
  const screenshot = Buffer.from(JSON.stringify({ value: randomBytes(1e6).toString("base64") }));
  const kept = new Map<string, { status: number; body: Buffer }>();
  const answer = async (incoming: IncomingMessage, outgoing: ServerResponse) => {
    const { method, url: path = "" } = incoming;
    const body = (await buffer(incoming)).toString();
    if (path.endsWith("/screenshot")) kept.set(path, { status: 200, body: screenshot });
    if (path.includes("/source") && !kept.has(path)) phone.openApp("dev.tapfleet.list");
    const reply = kept.get(path) ?? (await send(phone.url, { method, path, body } as Command));
    if (/\/(actions|source)/.test(path)) kept.set(path, reply);
    const headers = { "content-type": "application/json", "content-length": reply.body.length };
    outgoing.writeHead(reply.status, headers).end(reply.body);
  };
  const front = createServer((incoming, outgoing) => void answer(incoming, outgoing));
  await once(front.listen(0, "127.0.0.1"), "listening");
  defer(() => front.close().closeAllConnections());
  return `http://127.0.0.1:${(front.address() as AddressInfo).port}`;
}

export default async function relay() {
  const [server, appium] = await Promise.all([startServer("PostgreSQL"), startAppium()]);
  await startAgent(server, [await startInstantPhone(), await startInstantPhone()]);
  const direct = await openSession(await startInstantPhone(), {});
  const { sessionId } = await appium.openSession(await startInstantPhone());
  const endpoint = await openSession(server.url, { "tapfleet:token": server.token });
  const { session } = await server.client.sessions.acquireSession({});

  const ways: Record<string, (command: Command) => Promise<{ status: number } | undefined>> = {
    direct: (command) => send(direct, command),
    appium: (command) => send(`${appium.url}/session/${sessionId}`, command),
    webDriver: (command) => send(endpoint, command),
    callWda: async ({ method, path, body = "" }) => {
      const call = { method, path: `/session/current${path}`, body: Buffer.from(body) };
      const { sessions } = server.client;
      return (await sessions.callWda({ sessionId: session?.id, request: call })).response;
    },
  };
  const rows = [];
  for (const [name, command] of Object.entries(commands)) {
    const p50: Record<string, number> = {};
    for (const [way, call] of Object.entries(ways)) {
      const callOnce = async () => {
        const status = (await call(command))?.status;
        if (status !== 200) throw new Error(`${name} by ${way} got ${status}`);
      };
      p50[way] = median(await sample(command.body ? 1000 : 150, () => timeMs(callOnce)));
    }
    const added = (way: string) => p50[way] - p50["direct"];
    rows.push({
      Command: name,
      "Direct ms": p50["direct"],
      "Appium adds": added("appium"),
      "WebDriver endpoint adds": added("webDriver"),
      "CallWda adds": added("callWda"),
      "Endpoint ÷ Appium": added("webDriver") / added("appium"),
      "CallWda ÷ Appium": added("callWda") / added("appium"),
    });
  }
  printTable("Time added to a relayed command, p50", rows);
}
