import type { App, Launch } from "../apps/app.js";
import type { Alert } from "../screen/alert.js";
import type { KeyboardPlane } from "../screen/keyboard.js";
import type { TextInput } from "../screen/view.js";

/** One run of an app, from launch to exit. */
export class AppProcess {
  focus: TextInput | undefined;
  keyboardPlane: KeyboardPlane = "lower";
  alert: Alert | undefined;
  readonly #elementNumbers = new Map<string, number>();
  #lastElementNumber = 0;

  constructor(
    readonly app: App,
    readonly pid: number,
    readonly launch: Launch,
    readonly startedAtMs: number,
  ) {}

  /** WDA's id for an element: its number, then the process id, as the bytes of a UUID. */
  elementId(identity: string): string {
    const number = this.#elementNumbers.get(identity) ?? ++this.#lastElementNumber;
    this.#elementNumbers.set(identity, number);
    const bytes = Buffer.alloc(16);
    bytes.writeUInt32LE(number, 0);
    bytes.writeUInt32LE(this.pid, 8);
    const hex = bytes.toString("hex").toUpperCase();
    return hex.replace(/^(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
  }

  /** As when an app makes its views anew: it looks the same, but every element has another id. */
  rebuildViews(): void {
    this.#elementNumbers.clear();
  }

  /** Types into the field that has focus. With no such field the keys go nowhere. */
  type(text: string): void {
    for (const character of text) {
      if (!this.focus || this.alert) return;
      if (character === "\n" || character === "\r") {
        this.focus = undefined;
      } else if (character === "\b" || character === "\u007F") {
        this.focus.text = withoutLastGrapheme(this.focus.text);
      } else {
        this.focus.text += character;
      }
    }
  }
}

function withoutLastGrapheme(text: string): string {
  const last = new Intl.Segmenter().segment(text).containing(text.length - 1);
  return text.slice(0, last?.index ?? 0);
}
