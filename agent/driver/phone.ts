import { z } from "zod";
import type { Orientation } from "../../core/flow/values.js";
import {
  type Caller,
  type RawReply,
  type RawRequest,
  valueOf,
  type WdaReply,
} from "./connection.js";
import { sizeShape } from "./facts.js";
import { foundElementsShape } from "./found-elements.js";
import { appsNamedBy } from "./named-apps.js";
import { durationOf, type Gesture } from "./gestures.js";
import { pageSourceShape, type Size, type SourceNode } from "./page-source.js";
import { needsSession, type RouteName, routes } from "./routes.js";
import type { WdaSession } from "./session.js";

const msPerTypedCharacter = 50;

/** A relayed gesture or text may take any time. Appium's driver waits four times our minute too. */
const relayedTimeoutFactor = 4;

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
  /** Whether one of those got no answer. */
  hasUnknownOutcome = false;
  private hasAsked = false;

  constructor(
    private readonly session: WdaSession,
    private readonly caller: Caller,
    private readonly timeoutMs: number,
    private readonly onApp: (bundleId: string) => Promise<void> = async () => {},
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

  /**
   * The elements for which an NSPredicate holds, in the tree's order and without their children.
   * Gives nothing if WDA cannot answer in that way.
   */
  async findElements(predicate: string): Promise<SourceNode[] | undefined> {
    const caller = { ...this.caller, timeoutMs: this.timeoutMs };
    if (!(await this.session.describeFinds(caller))) return undefined;
    const reply = await this.send("elements", { using: "predicate string", value: predicate });
    // A build that lacks one of the attributes would refuse to name the active element too.
    if (reply.refusal?.message.includes("is unknown")) await this.session.keepFindsPlain(caller);
    return foundElementsShape.safeParse(reply.value).data;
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

  /** True also if the keyboard is up with no field to ask, as on a passcode sheet. */
  async typesInSecret(): Promise<boolean> {
    const shape = z.object({ ELEMENT: z.string() });
    const field = await this.ask("activeElement", shape, "no such element");
    if (field === undefined) return true;
    const { value } = await this.send("elementType", { element: field.ELEMENT });
    return typeof value !== "string" || value.endsWith("SecureTextField");
  }

  /** The app in front, which then counts as launched. Empty while there is none to ask. */
  async activeApp(): Promise<string> {
    const { value } = await this.send("activeApp");
    const bundleId = z.object({ bundleId: z.string() }).safeParse(value).data?.bundleId ?? "";
    if (bundleId) await this.onApp(bundleId);
    return bundleId;
  }

  /** Passes on a holder's own request, whose route the caller has checked. */
  async forward({
    method,
    path,
    body,
  }: Pick<RawRequest, "method" | "path" | "body">): Promise<RawReply> {
    for (const bundleId of appsNamedBy(path, body)) await this.onApp(bundleId);
    const reply = await this.session.forward({
      ...this.caller,
      method,
      path,
      body,
      timeoutMs: this.timeoutMs * relayedTimeoutFactor,
      onUnanswered: () => (this.hasUnknownOutcome = true),
    });
    if (reply.status === 200 && /\/url(\?|$)/.test(path)) await this.noteLinkedApp();
    return reply;
  }

  renewSession(): Promise<void> {
    return this.session.renew(this.caller, this.timeoutMs);
  }

  async changeSettings(settings: Record<string, unknown>): Promise<void> {
    valueOf(await this.send("settings", { settings }), z.unknown());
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
    return this.act("keys", { value: [text] }, text.length * msPerTypedCharacter);
  }

  pressButton(name: "home" | "volumeUp" | "volumeDown"): Promise<void> {
    return this.act("pressButton", { name });
  }

  lock(): Promise<void> {
    return this.act("lock");
  }

  unlock(): Promise<void> {
    return this.act("unlock");
  }

  /** Unlike the Home button, it does nothing more on the home screen. */
  goHome(): Promise<void> {
    return this.act("home");
  }

  /** A running app is only brought to the front, without the arguments. */
  async launchApp(bundleId: string, launchArguments: string[]): Promise<void> {
    await this.onApp(bundleId);
    await this.act("launchApp", { bundleId, arguments: launchArguments });
  }

  terminateApp(bundleId: string): Promise<void> {
    return this.act("terminateApp", { bundleId });
  }

  async openUrl(url: string): Promise<void> {
    await this.act("openUrl", { url });
    await this.noteLinkedApp();
  }

  setOrientation(orientation: Orientation): Promise<void> {
    return this.act("orientation", { orientation: wdaOrientations[orientation] });
  }

  setLocation(latitude: number, longitude: number): Promise<void> {
    return this.act("location", { latitude, longitude });
  }

  clearLocation(): Promise<void> {
    return this.act("clearLocation");
  }

  setDark(dark: boolean): Promise<void> {
    return this.act("appearance", { name: dark ? "dark" : "light" });
  }

  /** Only the phone knows which app takes a link. The link has opened even if it will not say. */
  private async noteLinkedApp(): Promise<void> {
    await this.activeApp().catch(() => {});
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
        if (!routes[route].changes) return;
        this.changes++;
        this.hasUnknownOutcome = true;
      },
    });
  }
}
