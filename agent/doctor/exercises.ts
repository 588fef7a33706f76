import { messageOf } from "../../core/error.js";
import { pause } from "../../core/wakeup.js";
import { type Driver, gestures, type Phone, type Size } from "../driver/index.js";
import { declaredSize } from "../runner/screen/image.js";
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
      const isOpen =
        (await phone.alertText()) !== undefined || (await phone.alertButtons()).length > 0;
      return isOpen ? failed("an alert is open; answer it on the phone") : ok();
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
  { name: "unlock", run: ({ phone }) => phone.unlock() },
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
    run: (bench) => bring(bench, homeScreen, bench.phone.goHome()),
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
      const root = await phone.readSource();
      if (root instanceof Error) throw root;
      const isSound = root.children.length > 0 && root.rect.width === screen.width;
      return isSound
        ? ok()
        : failed(
            `its root is ${root.rect.width} wide with ${root.children.length} children; check WDA's version`,
          );
    },
  },
  {
    name: "find",
    async run({ phone }) {
      const found = await phone.findElements('type == "XCUIElementTypeWindow"');
      if (!found)
        return warning("it gives no attributes, so flows will read the slower page source");
      return found.length > 0 ? ok() : failed("it found no window; check WDA's version");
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
    run: ({ phone, screen }) => phone.perform(gestures.tap({ x: screen.width / 2, y: 1 })),
  },
  {
    name: "swipe",
    run: ({ phone, screen: { width } }) =>
      phone.perform(gestures.swipe({ x: width / 2 - 20, y: 1 }, { x: width / 2 + 20, y: 1 }, 200)),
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
  { name: "clear the location", run: ({ phone }) => phone.clearLocation() },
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
