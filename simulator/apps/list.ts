import {
  navigationBar,
  navigationBarHeight,
  page,
  scrolled,
  text,
  windowOf,
} from "../screen/controls.js";
import { rect } from "../screen/geometry.js";
import type { View } from "../screen/view.js";
import type { App, Stage } from "./app.js";

export interface ListState {
  /** How far the table has scrolled, in points. */
  scrollOffset: number;
  /** The row whose details are showing. */
  openRow: number | undefined;
}

const rowCount = 200;
const rowHeight = 44;

export class ListApp implements App {
  readonly bundleId = "dev.tapfleet.list";
  readonly name = "List";
  readonly schemes = ["tapfleet-list"];
  state: ListState = { scrollOffset: 0, openRow: undefined };

  reset(): void {
    this.state = { scrollOffset: 0, openRow: undefined };
  }

  /** `tapfleet-list://row/7` opens that row. */
  openUrl(url: string): void {
    const row = Number(/\/row\/(\d+)$/.exec(url)?.[1]);
    this.state.openRow = row >= 1 && row <= rowCount ? row : undefined;
  }

  render(stage: Stage): View[] {
    const { openRow } = this.state;
    const content = openRow === undefined ? this.#table(stage) : this.#details(stage, openRow);
    return [windowOf("main", stage.size, [content])];
  }

  #table({ size, top }: Stage): View {
    const { state } = this;
    const firstRowY = top + navigationBarHeight;
    const cells = Array.from({ length: rowCount }, (_, index): View => {
      const y = firstRowY + index * rowHeight - state.scrollOffset;
      return {
        type: "Cell",
        rect: rect(0, y, size.width, rowHeight),
        children: [text(`Row ${index + 1}`, rect(20, y + 11.5, 120, 21))],
        onTap: () => (state.openRow = index + 1),
      };
    });
    const contentHeight = firstRowY + rowCount * rowHeight;
    const scroll = (travel: number): void => {
      state.scrollOffset = scrolled(state.scrollOffset, travel, contentHeight, size.height);
    };
    // As on a phone, the table fills the screen and its rows slide under the bar.
    const table = page("table", size, cells, { type: "Table", onDrag: { y: scroll } });
    return page("rows", size, [navigationBar(this.name, size.width, top), table]);
  }

  #details({ size, top }: Stage, row: number): View {
    const back: View = {
      type: "Button",
      id: "BackButton",
      label: "Back",
      rect: rect(8, top, 72, navigationBarHeight),
      onTap: () => (this.state.openRow = undefined),
    };
    return page("details", size, [
      navigationBar("Details", size.width, top, back),
      text(`Details for Row ${row}`, rect(20, top + 72, size.width - 40, 32), {
        style: { fontSize: 22 },
      }),
    ]);
  }
}
