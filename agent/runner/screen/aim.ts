import { isDeepStrictEqual } from "node:util";
import { valueRules, type WrittenPoint } from "../../../core/flow/values.js";
import type { ElementSelector } from "../../../gen/tapfleet/v1/flow_pb.js";
import type { Point } from "../../driver/index.js";
import type { Run } from "../run.js";
import type { Scope } from "../scope.js";
import { StepFailure } from "../step-failure.js";
import { findAlertInTree } from "./alert.js";
import { glanceFor, provesTarget } from "./glance.js";
import { missFailure, selectInAlert } from "./look-up.js";
import { select } from "./matching.js";
import { compileQuery, type Query } from "./query.js";
import { isInKeyboard, modalTypes, reach } from "./reach.js";
import { type Element, isWithin, type Screen } from "./screen.js";

export interface AimOptions {
  /** A place in the element other than its centre, if not empty. */
  point: string;
  /** If set, an element that is still moving after this long is taken where it is. */
  settleTimeoutMs?: number | undefined;
  /** The screen will be compared with a later one, so all of it is read. */
  retryIfNoChange?: boolean;
  /** It will be touched once and briefly, which pressing an alert's button by name does too. */
  isPlainTap?: boolean;
}

/** A system alert is not in the tree, so its buttons are pressed by name. The app's own may be too. */
export type Target = { point: Point; screen: Screen } | { alertButton: string };

/**
 * Finds where to touch an element, once it is there, still and uncovered. It is still when two
 * readings agree, and the previous step's reading counts. So the usual cost is one read and one
 * alert check, and one more read if the flow has just changed the screen.
 */
export async function aim(
  selector: ElementSelector,
  { point, settleTimeoutMs, retryIfNoChange, isPlainTap }: AimOptions,
  scope: Scope,
): Promise<Target> {
  const query = await compileQuery(selector, scope);
  const aimer = new Aimer(query, scope.run, {
    point: point ? await scope.read("point", point, valueRules.point) : undefined,
    timeoutMs: scope.lookupMs,
    settleTimeoutMs,
    retryIfNoChange,
    isPlainTap,
  });
  const target = await scope.run.pacer.poll(
    () => aimer.deadline,
    () => aimer.attempt(),
  );
  if (target) return target;
  throw await aimer.explain();
}

interface AimerOptions extends Omit<AimOptions, "point"> {
  point: WrittenPoint | undefined;
  timeoutMs: number;
}

class Aimer {
  deadline: number;
  explain: () => StepFailure | Promise<StepFailure> = () => new StepFailure("Nothing was read.");
  private firstFoundAt: number | undefined;
  /** Unset once a glance has left a doubt. */
  private predicate: string | undefined;

  constructor(
    private readonly query: Query,
    private readonly run: Run,
    private readonly options: AimerOptions,
  ) {
    this.deadline = performance.now() + options.timeoutMs;
    this.predicate = options.point || options.retryIfNoChange ? undefined : glanceFor(query);
  }

  async attempt(): Promise<Target | undefined> {
    const { query, run } = this;
    const mayGlance = this.predicate !== undefined;
    const glanced = await this.glance();
    const alertButton = mayGlance && !glanced ? await this.buttonOfAppAlert() : undefined;
    if (alertButton !== undefined) return { alertButton };
    const previous = glanced ? glanced.previous : run.observer.previous;
    const screen = glanced?.screen ?? (await run.observer.readLater());
    const element = await this.find(screen);
    const place = element && reach(element, screen, this.options.point);
    if (place && "point" in place && !(await this.isStill(place.point, previous))) {
      return this.blocked("did not stop moving. To touch it anyway, set waitToSettleTimeoutMs");
    }

    // Last, so that the least time passes between this check and the touch.
    const alertText = await run.phone.alertText();
    if (alertText !== undefined && !(element && isAboveAlert(element, screen, alertText))) {
      const label = await buttonOfAlert(query, alertText, run);
      if (label !== undefined) return { alertButton: label };
      if (element)
        return this.blocked(`is under the alert ${run.cite(alertText)}. Answer it first`);
    }
    if (place === undefined) {
      this.explain = () => missFailure(query, { screen, alertText }, run);
      return undefined;
    }
    return "point" in place ? { point: place.point, screen } : this.blocked(place.obstacle);
  }

  /** Gives nothing if it leaves a doubt, though the observer then still knows where things were. */
  private async glance(): Promise<{ previous: Screen | undefined; screen: Screen } | undefined> {
    const { observer, pacer } = this.run;
    const { previous } = observer;
    // The step before may have seen already that a glance cannot tell.
    const wasSeen = previous?.isWhole === false && (await this.find(previous));
    if (wasSeen && !(await provesTarget(this.query, previous, pacer))) this.predicate = undefined;
    if (this.predicate !== undefined) {
      await observer.nextFrame();
      const screen = await observer.glance(this.predicate);
      if (screen && (await provesTarget(this.query, screen, pacer))) return { previous, screen };
      this.predicate = undefined;
    }
    return undefined;
  }

  /** A glance cannot tell what is inside an alert, but WDA can name its buttons. */
  private async buttonOfAppAlert(): Promise<string | undefined> {
    const { query, run } = this;
    const seen = run.observer.previous;
    if (!this.options.isPlainTap || !seen?.ofType("Alert").length) return undefined;
    const [match] = await select(query, seen.elements, run.pacer);
    const alertText = match?.node.type === "Button" ? await run.phone.alertText() : undefined;
    const label = alertText === undefined ? undefined : await buttonOfAlert(query, alertText, run);
    return label === match?.node.label ? label : undefined;
  }

  /** Of several matches, one in an open alert is the only one that can be touched. */
  private async find(screen: Screen): Promise<Element | undefined> {
    const matches = await select(this.query, screen.elements, this.run.pacer);
    const modal = matches.length > 1 ? screen.ofType(...modalTypes).at(-1) : undefined;
    return (modal && matches.find((match) => isWithin(match, modal))) ?? matches[0];
  }

  private async isStill(point: Point, previous: Screen | undefined): Promise<boolean> {
    const { settleTimeoutMs } = this.options;
    const now = performance.now();
    if (this.firstFoundAt === undefined) {
      // An element that appears at the last moment still gets its time to settle.
      this.firstFoundAt = now;
      this.deadline = Math.max(this.deadline, now + (settleTimeoutMs ?? this.run.timings.settleMs));
    }
    if (settleTimeoutMs !== undefined && now - this.firstFoundAt >= settleTimeoutMs) return true;

    if (previous === undefined) return false;
    // A glance cannot tell a row from its text, so any of its matches may be the one.
    const elements = previous.isWhole
      ? [await this.find(previous)]
      : await select(this.query, previous.elements, this.run.pacer);
    return elements.some((element) => {
      const before = element && reach(element, previous, this.options.point);
      return isDeepStrictEqual(before, { point });
    });
  }

  private blocked(obstacle: string): undefined {
    this.explain = () => new StepFailure(`The element ${obstacle}.`);
    return undefined;
  }
}

async function buttonOfAlert(query: Query, text: string, run: Run): Promise<string | undefined> {
  const matches = await selectInAlert(query, text, run);
  return matches.find(({ node }) => node.type === "Button")?.node.label;
}

function isAboveAlert(element: Element, screen: Screen, alertText: string): boolean {
  const alert = findAlertInTree(screen, alertText);
  return alert !== undefined && (isWithin(element, alert) || isInKeyboard(element, screen));
}
