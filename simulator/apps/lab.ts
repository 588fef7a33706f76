import { remember } from "../bounded.js";
import {
  button,
  navigationBar,
  navigationBarHeight,
  page,
  scrolled,
  text,
  textField,
  windowOf,
} from "../screen/controls.js";
import { type Rect, rect } from "../screen/geometry.js";
import type { TextInput, View } from "../screen/view.js";
import type { App, Stage } from "./app.js";

export interface LabTiming {
  /** How long "Moving" travels after launch. Default 1200. */
  movingMs?: number;
  /** When "Late" appears after launch. Default 1500. */
  lateMs?: number;
}

export interface LabState {
  /** What has fired since launch: a control's id, `alert:BUTTON` or `permission:BUTTON`. */
  events: string[];
  note: string;
  page: number;
  scrollOffset: number;
}

/** The frame of a control in a two-column grid. */
type Grid = (row: number, column?: "left" | "right") => Rect;

const rowPitch = 42;
const pageCount = 3;
const movingWidth = 80;

/** The cases that make a careless driver tap the wrong thing. */
export class LabApp implements App {
  readonly bundleId = "dev.tapfleet.lab";
  readonly name = "Lab";
  readonly animationMs: number;
  readonly #lateMs: number;
  readonly #note: TextInput = { text: "" };
  #events: string[] = [];
  #page = 1;
  #scrollOffset = 0;
  #travelled = 0;

  constructor({ movingMs = 1200, lateMs = 1500 }: LabTiming = {}) {
    this.animationMs = movingMs;
    this.#lateMs = lateMs;
  }

  get state(): LabState {
    return {
      events: this.#events,
      note: this.#note.text,
      page: this.#page,
      scrollOffset: this.#scrollOffset,
    };
  }

  reset(): void {
    this.#note.text = "";
    this.#events = [];
    this.#page = 1;
    this.#scrollOffset = 0;
    this.#travelled = 0;
  }

  render(stage: Stage): View[] {
    const { size, top } = stage;
    const firstRowY = top + navigationBarHeight + 4;
    const grid: Grid = (row, column) => {
      const width = column ? size.width / 2 - 20 : size.width - 32;
      const x = column === "right" ? size.width / 2 + 4 : 16;
      return rect(x, firstRowY + row * rowPitch - this.#scrollOffset, width, rowPitch - 4);
    };
    const bottomRow = Math.max(10, Math.floor((size.height - firstRowY) / rowPitch) - 2);
    const offScreenRow = bottomRow + 10;

    const controls = [
      text(`Last event: ${this.#events.at(-1) ?? "none"}`, grid(0), { id: "last-event" }),
      this.#button("moving", "Moving", this.#movingFrame(grid(1), stage.uptimeMs)),
      ...(stage.uptimeMs >= this.#lateMs ? [this.#button("late", "Late", grid(2, "left"))] : []),
      this.#button("covered", "Covered", grid(2, "right")),
      ...this.#alertButtons(stage, grid),
      this.#button("disabled", "Disabled", grid(4, "left"), { enabled: false }),
      this.#button("selected", "Selected", grid(4, "right"), { selected: true }),
      this.#button("double-tap", "Double tap", grid(5, "left"), {}, "onDoubleTap"),
      this.#button("long-press", "Long press", grid(5, "right"), {}, "onLongPress"),
      textField(this.#note, grid(6), { id: "note", placeholder: "Note" }),
      this.#pager({ ...grid(7), height: 2 * rowPitch - 4 }),
      text(`Arguments: ${stage.launch.arguments.join(" ") || "none"}`, grid(9), {
        id: "arguments",
      }),
      this.#button("under-keyboard", "Under keyboard", grid(bottomRow)),
      this.#button("off-screen", "Off screen", grid(offScreenRow)),
    ];
    const scroll = (travel: number): void => {
      const contentHeight = firstRowY + (offScreenRow + 3) * rowPitch;
      this.#scrollOffset = scrolled(this.#scrollOffset, travel, contentHeight, size.height);
      stage.hideKeyboard();
    };
    const scrollView = page("scroll", size, controls, {
      type: "ScrollView",
      onDrag: { y: scroll },
    });
    return [windowOf("main", size, [navigationBar(this.name, size.width, top), scrollView])];
  }

  #button(
    id: string,
    label: string,
    frame: Rect,
    more: Partial<View> = {},
    trigger: "onTap" | "onDoubleTap" | "onLongPress" = "onTap",
  ): View {
    return button(label, frame, { id, [trigger]: () => remember(this.#events, id), ...more });
  }

  #movingFrame(track: Rect, uptimeMs: number): Rect {
    const length = track.width - movingWidth;
    const due = uptimeMs >= this.animationMs ? length : (length * uptimeMs) / this.animationMs;
    // No phone can be read twice within one frame, so two quick looks must not agree.
    this.#travelled = Math.min(length, Math.max(Math.floor(due), this.#travelled + 1));
    return { ...track, x: track.x + this.#travelled, width: movingWidth };
  }

  #alertButtons(stage: Stage, grid: Grid): View[] {
    const showAlert = (): void =>
      stage.showAlert({
        title: "Lab alert",
        message: "The controls behind this alert cannot be touched.",
        buttons: ["Cancel", "OK"],
        onAnswer: (answer) => remember(this.#events, `alert:${answer}`),
      });
    const askPermission = (): void =>
      stage.showSystemAlert({
        title: "“Lab” Would Like to Send You Notifications",
        message: "Notifications may include alerts, sounds, and icon badges.",
        buttons: ["Don’t Allow", "Allow"],
        onAnswer: (answer) => remember(this.#events, `permission:${answer}`),
      });
    return [
      button("Show alert", grid(3, "left"), { id: "show-alert", onTap: showAlert }),
      button("Ask permission", grid(3, "right"), { id: "ask-permission", onTap: askPermission }),
    ];
  }

  #pager(frame: Rect): View {
    const turn = (travel: number): void => {
      if (Math.abs(travel) < 50) return;
      this.#page = Math.max(1, Math.min(pageCount, this.#page - Math.sign(travel)));
    };
    return {
      type: "ScrollView",
      id: "pager",
      rect: frame,
      style: { fill: "#f4f4f7" },
      children: [text(`Page ${this.#page}`, frame, { style: { centered: true } })],
      onDrag: { x: turn },
    };
  }
}
