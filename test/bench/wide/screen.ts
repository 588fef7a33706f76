import { timeEach } from "../rig/figures.js";
import { flowRunner } from "../rig/flows.js";
import { commandLine, jsonCaller, startMcp } from "../rig/interfaces.js";
import { startAgent, startPhones, startServer } from "../rig/tapfleet.js";

/** A grid of cells, each of five nodes. */
function gridOf(nodes: number) {
  const node = (type: string, attributes: string, children = "") =>
    `<XCUIElementType${type} type="XCUIElementType${type}" enabled="true" visible="true" ${attributes}>${children}</XCUIElementType${type}>`;
  const cells = Array.from({ length: nodes / 5 }, (_, index) => {
    const frame = `x="${(index % 25) * 16}" y="${60 + Math.floor(index / 25) * 20}" width="16" height="20"`;
    const named = (name: string) => `name="${name} ${index}" label="${name} ${index}" ${frame}`;
    const inside =
      node("Image", frame) + node("StaticText", named("Item")) + node("Button", named("Open"));
    return node("Cell", frame, node("Other", frame, inside));
  });
  const screen = 'x="0" y="0" width="402" height="874"';
  return node("Application", `name="Grid" ${screen}`, node("Window", screen, cells.join("")));
}

/** The simulator's own time to write the page source is the first figure, and part of the others. */
export async function screen(nodes: number): Promise<Record<string, number>> {
  const server = await startServer("PostgreSQL");
  const [phone] = await startPhones(1, { screenXml: gridOf(nodes) });
  await startAgent(server, [phone.url]);
  const [cli, json] = [commandLine(server), jsonCaller(server)];
  const { sessions } = server.client;
  const figures = await timeEach(10, {
    "WDA alone: page source, ms": () => fetch(`${phone.url}/source`).then((reply) => reply.json()),
    "A task that launches and asserts a pattern, ms": await flowRunner(server, [
      { launchApp: "dev.tapfleet.replay" },
      { assertVisible: { text: "Item 9[0-9]" } },
    ]),
  });
  const add = async (calls: Parameters<typeof timeEach>[1]) => {
    // Each holder gets the phone on its home screen.
    await phone.drained();
    phone.openApp("dev.tapfleet.replay");
    return Object.assign(figures, await timeEach(10, calls));
  };

  const sessionId = (await sessions.acquireSession({})).session?.id ?? "";
  await sessions.readScreen({ sessionId });
  await add({
    "gRPC: ReadScreen, ms": () => sessions.readScreen({ sessionId }),
    "Connect JSON: ReadScreen, ms": () =>
      json("/tapfleet.v1.SessionService/ReadScreen", { sessionId }),
    "CLI: session screen, ms": () => cli("session", "screen", sessionId),
  });
  await sessions.releaseSession({ sessionId });

  const driven = `/session/${(await json("/session", { capabilities: {} })).value.sessionId}`;
  await add({ "WebDriver: page source, ms": () => json(`${driven}/source`) });
  await json(driven, undefined, "DELETE");

  const mcp = await startMcp(server);
  await mcp("acquire_phone");
  return add({ "MCP: observe, ms": () => mcp("observe") });
}
