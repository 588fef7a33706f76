import { z } from "zod";
import type { Orientation } from "../../core/flow/values.js";
import { type Caller, valueOf, type WdaReply } from "./connection.js";
import { sizeShape } from "./facts.js";
import { durationOf, type Gesture } from "./gestures.js";
import { pageSourceShape, type Size, type SourceNode } from "./page-source.js";
import { needsSession, type RouteName, routes } from "./routes.js";
import type { WdaSession } from "./session.js";

const MS_PER_TYPED_CHARACTER = 50;

const wdaOrientations: Record<Orientation, string> = {
  PORTRAIT: "PORTRAIT",
  LANDSCAPE_LEFT: "LANDSCAPE",
  LANDSCAPE_RIGHT: "UIA_DEVICE_ORIENTATION_LANDSCAPERIGHT",
  UPSIDE_DOWN: "UIA_DEVICE_ORIENTATION_PORTRAIT_UPSIDEDOWN",
};

/** The commands of one holder of a phone, to be given one at a time. */
export class Phone {
  /** How many commands that change the phone have run, or may have. */
  changes = 0;
  private hasAsked = false;

  constructor(
    private readonly session: WdaSession,
    private readonly caller: Caller,
    private readonly timeoutMs: number,
  ) {}

  /** Gives WDA's error instead while the app is between states and has no tree to give. */
  async readSource(): Promise<SourceNode | Error> {
    const reply = await this.send("source");
    try {
      return valueOf(reply, pageSourceShape);
    } catch (error) {
      if (reply.refusal?.error === "stale element reference") return error as Error;
      throw error;
    }
  }

  async screenshot(): Promise<Buffer> {
    return Buffer.from(valueOf(await this.send("screenshot"), z.string()), "base64");
  }

  async windowSize(): Promise<Size> {
    return valueOf(await this.send("windowSize"), sizeShape);
  }

  async isLocked(): Promise<boolean> {
    return valueOf(await this.send("locked"), z.boolean());
  }

  async isDark(): Promise<boolean> {
    const shape = z.object({ userInterfaceStyle: z.string() });
    return valueOf(await this.send("deviceInfo"), shape).userInterfaceStyle === "dark";
  }

  async hasKeyboardFocus(): Promise<boolean> {
    return (await this.ask("activeElement", z.object({}), "no such element")) !== undefined;
  }

  /** Unlike the page source, this also sees the system's alerts. */
  alertText(): Promise<string | undefined> {
    return this.ask("alertText", z.string(), "no such alert");
  }

  async alertButtons(): Promise<string[]> {
    return (await this.ask("alertButtons", z.array(z.string()), "no such alert")) ?? [];
  }

  answerAlert(button: string): Promise<void> {
    return this.act("answerAlert", { name: button });
  }

  perform(gesture: Gesture): Promise<void> {
    const finger = { type: "pointer", id: "finger", parameters: { pointerType: "touch" } };
    const actions = [{ ...finger, actions: gesture.moves }];
    return this.act("actions", { actions }, durationOf(gesture));
  }

  /** Types into whatever has focus. "\n" is Return and "\b" is Delete. */
  type(text: string): Promise<void> {
    return this.act("keys", { value: [text] }, text.length * MS_PER_TYPED_CHARACTER);
  }

  pressButton(name: "home" | "volumeUp" | "volumeDown"): Promise<void> {
    return this.act("pressButton", { name });
  }

  lock(): Promise<void> {
    return this.act("lock");
  }

  /** A running app is only brought to the front, without the arguments. */
  launchApp(bundleId: string, launchArguments: string[]): Promise<void> {
    return this.act("launchApp", { bundleId, arguments: launchArguments });
  }

  terminateApp(bundleId: string): Promise<void> {
    return this.act("terminateApp", { bundleId });
  }

  openUrl(url: string): Promise<void> {
    return this.act("openUrl", { url });
  }

  setOrientation(orientation: Orientation): Promise<void> {
    return this.act("orientation", { orientation: wdaOrientations[orientation] });
  }

  setLocation(latitude: number, longitude: number): Promise<void> {
    return this.act("location", { latitude, longitude });
  }

  setDark(dark: boolean): Promise<void> {
    return this.act("appearance", { name: dark ? "dark" : "light" });
  }

  private async ask<T>(
    route: RouteName,
    shape: z.ZodType<T>,
    absence: string,
  ): Promise<T | undefined> {
    const reply = await this.send(route);
    return reply.refusal?.error === absence ? undefined : valueOf(reply, shape);
  }

  private async act(route: RouteName, body?: Record<string, unknown>, takesMs = 0): Promise<void> {
    // WDA answers for a replaced session as if the command might have run, which would end the
    // flow. So a session kept from an earlier holder is first tried with a read.
    if (!this.hasAsked && this.session.exists && needsSession(route)) await this.isLocked();
    const reply = await this.send(route, body, takesMs);
    this.changes++;
    valueOf(reply, z.unknown());
  }

  private send(route: RouteName, body?: Record<string, unknown>, takesMs = 0): Promise<WdaReply> {
    this.hasAsked = true;
    return this.session.send({
      ...this.caller,
      route,
      body,
      timeoutMs: this.timeoutMs + takesMs,
      onUnanswered: () => {
        if (routes[route].changes) this.changes++;
      },
    });
  }
}
