import type { Cable } from "../../simulator/index.js";
import { type Call, installStandIns, type Order } from "../support/stand-ins.js";

// The stand-ins' arguments and output follow go-ios at 3ebc297 (main.go, cmd_tunnel.go,
// cmd_device_debug.go, cmd_device_testing.go) and lib/xcodebuild.ts of WebDriverAgent 16.12.7.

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
  const calls: Call[] = [];
  const env = await installStandIns(["ios", "xcodebuild", "start-wda"], (call) => {
    calls.push(call);
    if (call.words[0] === "ios") playGoIos(call);
    else runWda(call);
  });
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

  function runWda(call: Call) {
    if (tools.refusal) return call.tell(tools.refusal);
    cable.phone.faults.restart();
    call.onExit(() => cable.phone.faults.kill());
  }

  function playGoIos(call: Call) {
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
    } else runWda(call);
  }

  cable.phone.faults.kill();
  return tools;
}
