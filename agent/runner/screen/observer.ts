import type { Phone } from "../../driver/index.js";
import { frameMs, type Pacer } from "../pacing.js";
import type { Outlook } from "./outlook.js";
import { predicateFor, withContext } from "./predicate.js";
import { Screen } from "./screen.js";

/** Reads the screen, and remembers the last reading for as long as the flow changes nothing. */
export class Observer {
  /** Of the step that is running. */
  outlook: Outlook | undefined;
  private last: { screen: Screen; startedAt: number; changes: number } | undefined;

  constructor(
    private readonly phone: Phone,
    private readonly pacer: Pacer,
    private readonly patienceMs: number,
  ) {}

  /** Evidence of where things were, never of where they are. */
  get previous(): Screen | undefined {
    return this.last?.changes === this.phone.changes ? this.last.screen : undefined;
  }

  /** The last reading, whatever has happened since. */
  get latest(): Screen | undefined {
    return this.last?.screen;
  }

  async read(): Promise<Screen> {
    const deadline = performance.now() + this.patienceMs;
    let refusal: Error | undefined;
    const screen = await this.pacer.poll(
      () => deadline,
      async () => {
        const startedAt = performance.now();
        const source = await this.phone.readSource();
        if (source instanceof Error) {
          refusal = source;
          return undefined;
        }
        this.last = { screen: new Screen(source), startedAt, changes: this.phone.changes };
        return this.last.screen;
      },
    );
    if (screen === undefined) throw refusal;
    return screen;
  }

  /** Reads only what the predicates name, and what may cover it. Gives nothing if WDA cannot. */
  async glance(...predicates: string[]): Promise<Screen | undefined> {
    const ahead = this.outlook?.ahead.flatMap(({ id, text }) => predicateFor(id, text) ?? []);
    const startedAt = performance.now();
    const found = await this.phone.findElements(withContext(predicates.concat(ahead ?? [])));
    const [application, ...children] = found ?? [];
    if (application?.type !== "Application") return undefined;
    const screen = new Screen({ ...application, children }, false);
    this.last = { screen, startedAt, changes: this.phone.changes };
    return screen;
  }

  /** A reading to compare with the previous one must come from a later frame. */
  async nextFrame(): Promise<void> {
    if (this.last && this.previous) await this.pacer.until(this.last.startedAt + frameMs);
  }

  async readLater(): Promise<Screen> {
    await this.nextFrame();
    return this.read();
  }
}
