import { messageOf } from "../../core/error.js";
import { pause } from "../../core/wakeup.js";
import { declaredSize, type Driver, type Phone, type Size } from "../device/index.js";
import { failed, ok, type Outcome, skipped, warning } from "./finding.js";

export interface Bench {
  driver: Driver;
  phone: Phone;
  signal: AbortSignal;
  /** Filled in by the earlier exercises. */
  screen: Size & { scale: number };
}

export interface Exercise {
  name: string;
  /** If it does not pass, what follows would not be harmless. */
  isGate?: boolean;
  run(bench: Bench): Promise<Outcome | void>;
}

const safari = "com.apple.mobilesafari";
const homeScreen = "com.apple.springboard";
/** On the phone's own loopback, so nothing is fetched from anywhere. */
const localPage = "http://127.0.0.1:8100/health";
const frontWaitMs = 5000;

/** Every behavior of WDA that the driver relies on. Each leaves the phone's data as it was. */
export const exercises: Exercise[] = [
  {
    name: "session and facts",
    isGate: true,
    async run(bench) {
      const { screen, locked, batteryState, thermalState } = await bench.driver.inspect(
        bench.signal,
      );
      bench.screen = screen;
      if (locked) return failed("locked: unlock the phone");
      return ok(
        `${screen.width}x${screen.height} at ${screen.scale}x, battery ${batteryState}, heat ${thermalState}`,
      );
    },
  },
  {
    name: "no alert",
    isGate: true,
    async run({ phone }) {
      return (await phone.anyAlert()) ? failed("an alert is open; answer it on the phone") : ok();
    },
  },
  {
    name: "answer an alert",
    run: ({ phone }) =>
      phone.answerAlert("No such button").then(
        () => failed("WDA claims to have answered an alert that is not there"),
        (error: unknown) =>
          /no such alert/.test(messageOf(error))
            ? ok("refused, as there is none")
            : failed(messageOf(error)),
      ),
  },
  { name: "unlock", run: ({ phone }) => phone.wake() },
  {
    name: "launch an app",
    run: (bench) => bring(bench, safari, bench.phone.launchApp(safari, [])),
  },
  {
    name: "Home button",
    run: (bench) => bring(bench, homeScreen, bench.phone.pressButton("home")),
  },
  { name: "open a link", run: (bench) => bring(bench, safari, bench.phone.openUrl(localPage)) },
  {
    name: "stop an app",
    run: (bench) => bring(bench, homeScreen, bench.phone.terminateApp(safari)),
  },
  {
    name: "home screen",
    isGate: true,
    run: (bench) => bring(bench, homeScreen, bench.phone.reset([])),
  },
  { name: "orientation", run: ({ phone }) => phone.setOrientation("PORTRAIT") },
  {
    name: "window size",
    async run(bench) {
      const { width, height } = await bench.phone.windowSize();
      bench.screen = { ...bench.screen, width, height };
      return ok(`${width}x${height} points`);
    },
  },
  {
    name: "page source",
    async run({ phone, screen }) {
      const { root } = (await phone.observe({ settleMs: 0, patienceMs: 0 })).screen;
      const isSound = root.children.length > 0 && root.rect.width === screen.width;
      return isSound
        ? ok()
        : failed(
            `its root is ${root.rect.width} wide with ${root.children.length} children; check WDA's version`,
          );
    },
  },
  {
    name: "screenshot",
    async run({ phone, screen }) {
      const pixels = declaredSize(await phone.screenshot());
      if (!pixels) return failed("it is no PNG; check WDA's version");
      const size = `${pixels.width}x${pixels.height} pixels`;
      return pixels.width === Math.round(screen.width * screen.scale)
        ? ok(size)
        : warning(`${size} is not the screen's size times its scale; turn Display Zoom off`);
    },
  },
  // The middle of the top edge, where the home screen has nothing to press or pull.
  {
    name: "tap",
    run: ({ phone, screen }) =>
      phone.perform({ kind: "tap", point: { x: screen.width / 2, y: 1 } }),
  },
  {
    name: "swipe",
    run: ({ phone, screen: { width } }) =>
      phone.perform({
        kind: "swipe",
        from: { x: width / 2 - 20, y: 1 },
        to: { x: width / 2 + 20, y: 1 },
        durationMs: 200,
      }),
  },
  {
    name: "keys",
    async run({ phone }) {
      if (await phone.hasKeyboardFocus()) return skipped("a field has the keyboard");
      await phone.type("a");
      return ok("taken, with no field to type into");
    },
  },
  { name: "appearance", run: async ({ phone }) => phone.setDark(await phone.isDark()) },
  { name: "set the location", run: async () => skipped("apps would see the phone move") },
  { name: "lock", run: async () => skipped("a passcode would keep it locked") },
  {
    name: "video",
    async run({ driver, signal }) {
      const without = "so the live view is made of screenshots";
      try {
        for await (const frame of driver.camera.video(signal))
          return ok(`a frame of ${frame.length} bytes`);
        return skipped(`no video port is set, ${without}`);
      } catch (error) {
        return warning(`${messageOf(error)}, ${without}`);
      }
    },
  },
];

/** WDA answers many commands with success whatever came of them, so the effect is looked for. */
async function bring(
  { phone, signal }: Bench,
  bundleId: string,
  command: Promise<void>,
): Promise<Outcome> {
  await command;
  const deadline = performance.now() + frontWaitMs;
  for (;;) {
    const inFront = await phone.activeApp();
    if (inFront === bundleId) return ok();
    if (performance.now() > deadline)
      return failed(`${inFront || "nothing"} is in front, not ${bundleId}`);
    await pause(100, signal);
  }
}
