import { onTestFinished } from "vitest";
import { type SimulatedPhoneOptions, startSimulatedPhone } from "../../simulator/index.js";

/** Starts a phone for one test, with a session and a plain HTTP client for it. */
export async function connect(options: SimulatedPhoneOptions = {}, capabilities = {}) {
  const phone = await startSimulatedPhone(options);
  onTestFinished(() => phone.close());

  async function root(endpoint: string, body?: object, signal?: AbortSignal) {
    const [method, path] = endpoint.split(" ");
    const init = { method, signal, ...(body ? { body: JSON.stringify(body) } : {}) };
    const response = await fetch(phone.url + path, init);
    const { value, sessionId } = JSON.parse(await response.text());
    return { status: response.status, value, sessionId };
  }

  const created = await root("POST /session", { capabilities: { alwaysMatch: capabilities } });
  const sessionId: string = created.sessionId;

  function send(endpoint: string, body?: object, signal?: AbortSignal) {
    const [method, path = ""] = endpoint.split(" ");
    return root(`${method} /session/${sessionId}${path}`, body, signal);
  }

  /** The value of a call that must succeed. */
  async function value(endpoint: string, body?: object) {
    const reply = await send(endpoint, body);
    if (reply.status !== 200) throw new Error(`${endpoint}: ${reply.value.message}`);
    return reply.value;
  }

  /** Every node of the JSON source, in document order. */
  async function nodes(query = "") {
    const flatten = (parent) => [parent, ...(parent.children ?? []).flatMap(flatten)];
    return flatten(await value(`GET /source?format=json${query}`));
  }

  async function node(name: string) {
    return (await nodes()).find((candidate) => candidate.name === name);
  }

  /** Taps where each element really is, once the screen is at rest. */
  async function touch(...ids: string[]) {
    for (const id of ids) {
      await phone.whenAtRest();
      const place = phone.locate({ id }) ?? phone.locate({ text: id });
      if (!place?.isTouchable) throw new Error(`${id} cannot be touched`);
      await value("POST /actions", finger(...press(place.center)));
    }
  }

  /** How far the phone's clock moves during a call. */
  async function costOf(endpoint: string, body?: object) {
    const startMs = phone.now();
    await send(endpoint, body);
    return Math.round((phone.now() - startMs) * 10) / 10;
  }

  async function centerOf(name: string) {
    const { x, y, width, height } = (await node(name)).rect;
    return { x: x + width / 2, y: y + height / 2 };
  }

  return {
    phone,
    sessionId,
    root,
    send,
    value,
    nodes,
    node,
    touch,
    costOf,
    configure: (settings: object) => value("POST /appium/settings", { settings }),
    centerOf,
    /** Launches an app and lets it come to rest. */
    launch: async (app: string, more = {}) => {
      await value("POST /wda/apps/launch", { bundleId: `dev.tapfleet.${app}`, ...more });
      await phone.whenAtRest();
    },
    tap: async (name: string) => value("POST /actions", finger(...press(await centerOf(name)))),
    type: (text: string) => value("POST /wda/keys", { value: [text] }),
    find: async (name: string): Promise<string> =>
      (await value("POST /element", { using: "accessibility id", value: name })).ELEMENT,
  };
}

/** A phone whose clock moves only by the model, with an app at rest and WDA's waits turned off. */
export async function openApp(app: string, options: SimulatedPhoneOptions = {}) {
  const wda = await connect({ now: () => 0, ...options });
  await wda.configure({ animationCoolOffTimeout: 0, waitForIdleTimeout: 0 });
  await wda.launch(app);
  return wda;
}

export function finger(...actions: object[]) {
  return { actions: [{ type: "pointer", id: "f", parameters: { pointerType: "touch" }, actions }] };
}

export function press(at: object, holdMs = 100) {
  return [
    { type: "pointerMove", ...at },
    { type: "pointerDown" },
    { type: "pause", duration: holdMs },
    { type: "pointerUp" },
  ];
}

export function drag(from: object, to: object) {
  return finger(
    { type: "pointerMove", ...from },
    { type: "pointerDown" },
    { type: "pointerMove", duration: 300, ...to },
    { type: "pointerUp" },
  );
}

/** A drag that ends with a slow last point, so that the content does not coast. */
export function slowDrag(from: object, to: { x: number; y: number }) {
  return finger(
    { type: "pointerMove", ...from },
    { type: "pointerDown" },
    { type: "pointerMove", duration: 300, x: to.x, y: to.y + 1 },
    { type: "pointerMove", duration: 100, ...to },
    { type: "pointerUp" },
  );
}

/** The shape of a failed reply, for `toMatchObject`. */
export function failure(status: number, error: string, message: unknown) {
  return { status, value: { error, message } };
}

export function pngSize(base64: string) {
  const png = Buffer.from(base64, "base64");
  if (png.toString("latin1", 1, 4) !== "PNG") throw new Error("not a PNG");
  return [png.readUInt32BE(16), png.readUInt32BE(20)];
}
