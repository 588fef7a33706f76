import type { Dispatcher } from "undici";
import { type Route, type RouteName, routes, variablesOf } from "./routes.js";

export interface HttpCall {
  url: URL;
  route: RouteName;
  sessionId: string | undefined;
  body: Record<string, unknown>;
  dispatcher: Dispatcher;
  signal: AbortSignal;
  timeoutMs: number;
}

/** Resolves with the body of any JSON reply, an error's too. Rejects if there was none. */
export type WebdriverClient = (call: HttpCall) => Promise<unknown>;

type RouteCommands = Record<string, (...parameters: unknown[]) => Promise<unknown>>;

let shared: Promise<WebdriverClient> | undefined;

/**
 * webdriverio, with WDA's routes as custom commands. It is slow to load, so that waits for the
 * first call. It keeps every client and session id that it has seen for the life of the process,
 * so there is one client, and each call brings its own address and session.
 */
export function loadWebdriverClient(): Promise<WebdriverClient> {
  shared ??= createClient();
  return shared;
}

async function createClient(): Promise<WebdriverClient> {
  const [{ attach }, { command }] = await Promise.all([import("webdriverio"), import("webdriver")]);
  // Without a platform name it asks for a window handle, which WDA lacks. Its log holds typed text.
  const browser = await attach({
    sessionId: "tapfleet",
    capabilities: { platformName: "iOS" },
    options: { logLevel: "silent" },
  });
  for (const [name, route] of Object.entries(routes) as [RouteName, Route][]) {
    const definition = command(route.method, route.path, {
      command: name,
      ref: route.path,
      description: name,
      variables: variablesOf(route).map((variable) => ({ name: variable, description: variable })),
      parameters: Object.entries(route.body ?? {}).map(([key, type]) => ({
        name: key,
        type,
        description: key,
        required: true,
      })),
    });
    browser.addCommand(`wda_${name}`, definition as () => Promise<unknown>);
  }

  return async (call) => {
    const route: Route = routes[call.route];
    const parameters = Object.keys(route.body ?? {}).map((key) => call.body[key]);
    let reply: { body?: unknown } | undefined;
    const options = {
      ...optionsFor(call),
      transformResponse: (response: { body?: unknown }) => (reply = response),
    };
    const addressed = Object.create(browser, { options: { value: options } }) as RouteCommands;
    try {
      const ids = variablesOf(route).map((name) =>
        name === "session" ? call.sessionId : call.body[name],
      );
      await addressed[`wda_${call.route}`]?.(...ids, ...parameters);
    } catch (error) {
      if (reply === undefined) throw error;
    }
    return reply?.body;
  };
}

function optionsFor({ url, dispatcher, signal, timeoutMs }: HttpCall): object {
  return {
    protocol: url.protocol.slice(0, -1),
    hostname: url.hostname,
    port: Number(url.port) || (url.protocol === "https:" ? 443 : 80),
    path: url.pathname,
    // A retry would repeat a tap.
    connectionRetryCount: 0,
    connectionRetryTimeout: timeoutMs,
    transformRequest: (request: RequestInit) => ({
      ...request,
      signal,
      redirect: "error",
      // webdriverio assigns its own afterwards, which all phones would share and which would send
      // typed text through the host's HTTP_PROXY.
      get dispatcher(): Dispatcher {
        return dispatcher;
      },
      set dispatcher(_theirs: Dispatcher) {},
    }),
  };
}
