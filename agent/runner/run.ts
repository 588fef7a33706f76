import { quote } from "../../core/flow/excerpt.js";
import { subflowsByPath } from "../../core/flow/structure.js";
import type { Flow, Subflow } from "../../gen/tapfleet/v1/flow_pb.js";
import type { Phone } from "../driver/index.js";
import { ArtifactNamer } from "./artifacts.js";
import { Masker } from "./masking.js";
import { defaultTimings, type RunFlowOptions, type RunTimings } from "./options.js";
import { Pacer } from "./pacing.js";
import { Observer } from "./screen/observer.js";
import { Sandbox } from "./scripts/sandbox.js";
import { StepLog } from "./step-log.js";

/** What the steps of one run share. */
export class Run {
  readonly timings: RunTimings;
  readonly phone: Phone;
  readonly pacer: Pacer;
  readonly observer: Observer;
  readonly masker: Masker;
  readonly sandbox: Sandbox;
  readonly artifacts: ArtifactNamer;
  readonly log = new StepLog();
  readonly subflows: Map<string, Subflow>;
  /** Maestro's clipboard, which is its own and not the phone's. */
  copiedText: string | undefined;
  /** Whether the flow has locked the phone, so that a locked phone is no fault. */
  hasLockedPhone = false;
  private lastChange = { count: 0, at: performance.now() };

  constructor(
    readonly flow: Flow,
    readonly options: RunFlowOptions,
  ) {
    const { signal, beforeCommand, allowedOrigins } = options;
    this.timings = { ...defaultTimings, ...options.timings };
    this.phone = options.driver.control({ signal, beforeCommand });
    this.pacer = new Pacer(signal);
    this.observer = new Observer(this.phone, this.pacer, this.timings.lookupMs);
    this.masker = new Masker(options.variables, options.secrets);
    this.sandbox = new Sandbox({ signal, beforeCommand, allowedOrigins, timings: this.timings });
    this.artifacts = new ArtifactNamer(options.saveArtifact);
    this.subflows = subflowsByPath(flow);
  }

  /** Quotes text from the screen for a message. */
  cite(text: string): string {
    return quote(this.masker.hideValues(text));
  }

  /** Called after each step. */
  noteChanges(): void {
    const count = this.phone.changes;
    if (count !== this.lastChange.count) this.lastChange = { count, at: performance.now() };
  }

  /** Conditions in a row share one wait, as nothing has happened that could bring more. */
  optionalLookupMs(): number {
    return Math.max(0, this.lastChange.at + this.timings.optionalLookupMs - performance.now());
  }
}
