import type { Task } from "../../gen/tapfleet/v1/task_pb.js";
import { Board } from "./board.js";
import type { Line, Screen } from "./screen.js";

const frameMs = 100;

/** Shows a run as it goes: with a frame in a terminal, and as plain lines anywhere else. */
export class Progress {
  readonly #screen: Screen;
  readonly #board: Board;
  readonly #startedAt = performance.now();
  #timer: NodeJS.Timeout | undefined;
  #unwritten: Line[] = [];

  constructor(screen: Screen, total: number) {
    this.#screen = screen;
    this.#board = new Board(total);
    if (screen.isLive) this.#timer = setInterval(() => this.#draw(), frameMs).unref();
  }

  update(task: Task): void {
    this.say(this.#board.update(task, this.#screen.isLive));
  }

  say(lines: Line[]): void {
    if (this.#timer) for (const line of lines) this.#unwritten.push(line);
    else if (lines.length > 0) this.#screen.write(lines);
  }

  /** Erases the frame. Lines can still be said. */
  stop(): void {
    clearInterval(this.#timer);
    this.#timer = undefined;
    this.#screen.write(this.#unwritten.splice(0));
  }

  #draw(): void {
    const frame = this.#board.frame(this.#screen, performance.now() - this.#startedAt);
    this.#screen.write(this.#unwritten.splice(0), frame);
  }
}
