import { once } from "node:events";
import { symlink } from "node:fs/promises";
import { createServer, type Socket } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { onTestFinished, vi } from "vitest";
import type { Cable } from "../../simulator/index.js";
import { scratchFolder } from "../support/databases.js";

// The stand-ins' arguments and output follow go-ios at 3ebc297 (main.go, cmd_tunnel.go,
// cmd_device_debug.go, cmd_device_testing.go) and lib/xcodebuild.ts of WebDriverAgent 16.12.7.

interface Order {
  stdout?: string;
  stderr?: string;
  exit?: number;
  ignoreTerm?: boolean;
}

export interface Call {
  words: string[];
  env: Record<string, string>;
  isRunning: boolean;
  tell(order: Order): void;
}

/** The flags that go-ios's usage allows, beside `--udid` and the two for the tunnel's address. */
const goIosFlags: Record<string, string[]> = {
  "tunnel start": ["--pair-record-path", "--userspace"],
  "tunnel ls": [],
  "image auto": ["--basedir"],
  runwda: [
    "--bundleid",
    "--testrunnerbundleid",
    "--xctestconfig",
    "--log-output",
    "--arg",
    "--env",
  ],
};

export function goIosLog(level: string, msg: string, fields = {}) {
  return JSON.stringify({ time: new Date().toISOString(), level, msg, ...fields });
}

/** How `ios runwda` ends when iOS will not run WDA. */
export function runwdaFailure(error: string): Order {
  return { stderr: goIosLog("ERROR", "Failed running WDA", { error }), exit: 1 };
}

/** Puts `ios`, `xcodebuild` and `start-wda` on the PATH. This phone's WDA runs while they run it. */
export async function standInFor(cable: Cable) {
  const folder = await scratchFolder();
  for (const name of ["ios", "xcodebuild", "start-wda"])
    await symlink(fileURLToPath(new URL("stand-in.cjs", import.meta.url)), join(folder, name));
  const env = { PATH: `${folder}:${process.env["PATH"]}`, STAND_IN_SOCKET: join(folder, "calls") };
  const pathBefore = process.env["PATH"];
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);

  const calls: Call[] = [];
  const tools = {
    env,
    calls,
    /** While set, a launch does this in place of starting WDA. */
    refusal: undefined as Order | undefined,
    /** Whether the tunnel that root runs has this phone. */
    hasRootTunnel: false,
    launches: () => calls.filter(({ words }) => words[0] !== "ios" || words[1] === "runwda"),
    running: () => calls.filter((call) => call.isRunning),
  };
  const flagOf = (call: Call, name: string) =>
    call.words.find((word) => word.startsWith(`${name}=`))?.slice(name.length + 1);
  /** The cable's id when each tunnel was made. A tunnel does not outlast a replug. */
  const tunnels = new Map<Call, number | undefined>();
  const hasTunnel = (call: Call) => {
    const port = flagOf(call, "--tunnel-info-port");
    if (!port) return tools.hasRootTunnel;
    return [...tunnels].some(
      ([tunnel, deviceId]) =>
        tunnel.isRunning &&
        flagOf(tunnel, "--tunnel-info-port") === port &&
        deviceId === cable.deviceId,
    );
  };

  function runWda(call: Call, socket: Socket) {
    if (tools.refusal) return call.tell(tools.refusal);
    cable.phone.faults.restart();
    socket.on("close", () => cable.phone.faults.kill());
  }

  function playGoIos(call: Call, socket: Socket) {
    const words = call.words.slice(1);
    const command = words.filter((word) => !word.startsWith("--")).join(" ");
    const allowed = [
      "--udid",
      "--tunnel-info-port",
      "--tunnel-info-host",
      ...(goIosFlags[command] ?? []),
    ];
    const flags = words.filter((word) => word.startsWith("--")).map((word) => word.split("=")[0]);
    if (!goIosFlags[command] || flags.some((flag) => !allowed.includes(flag)))
      return call.tell({ stderr: "Usage:", exit: 1 });

    if (command === "tunnel start") {
      tunnels.set(call, cable.deviceId);
      call.tell({ stderr: goIosLog("INFO", "Tunnel server started") });
    } else if (command === "tunnel ls") {
      const tunnel = {
        address: "fd00::1",
        rsdPort: 5000,
        udid: cable.udid,
        userspaceTun: true,
        userspaceTunPort: 5001,
      };
      const err = "TunnelInfoForDevice: failed to get tunnel info: connection refused";
      call.tell(
        hasTunnel(call)
          ? { stdout: JSON.stringify([tunnel]), exit: 0 }
          : { stderr: goIosLog("ERROR", "failed to get tunnel infos", { err }), exit: 1 },
      );
    } else if (command === "image auto") {
      call.tell({
        stderr: goIosLog("INFO", "success mounting image", { udid: cable.udid }),
        exit: 0,
      });
    } else if (parseInt(cable.phone.iosVersion) >= 17 && !hasTunnel(call)) {
      call.tell(
        runwdaFailure(
          "runXUITestWithBundleIdsXcode15Ctx: cannot create a tunnel connection to testmanagerd",
        ),
      );
    } else runWda(call, socket);
  }

  const sockets = new Set<Socket>();
  const server = createServer((socket) => {
    sockets.add(socket);
    createInterface(socket.on("error", () => {}))
      .on("error", () => {})
      .once("line", (line) => {
        const tell = (order: Order) => void socket.write(`${JSON.stringify(order)}\n`);
        const call: Call = { ...JSON.parse(line), isRunning: true, tell };
        calls.push(call);
        socket.on("close", () => (call.isRunning = false));
        (call.words[0] === "ios" ? playGoIos : runWda)(call, socket);
      });
  });
  await once(server.listen(env.STAND_IN_SOCKET), "listening");
  onTestFinished(() => {
    vi.stubEnv("PATH", pathBefore);
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  cable.phone.faults.kill();
  return tools;
}
