import { skip } from "../finding.js";
import type { Notebook, ReadScreen, ScreenName } from "../survey/notebook.js";

export interface Judgment {
  holds: boolean;
  /** What was seen. It never quotes the screen. */
  detail: string;
}

/** Something that Tapfleet believes of iPhones, having read it in WDA's source or in others' reports. */
export interface Assumption {
  text: string;
  /**
   * Flows may go wrong or slow down on a phone where it does not hold. The others are hazards that
   * Tapfleet guards against, so a phone without them is only kinder than the simulator.
   */
  isReliedOn: boolean;
  /** Whether it is checked on a phone that the contract's checks have stopped at. */
  onlyLooks?: boolean;
  /** It ends with `skip` if it cannot tell. */
  check(notebook: Notebook): Promise<Judgment>;
}

export function reliedOn(text: string, check: Assumption["check"]): Assumption {
  return { text, isReliedOn: true, check };
}

export function hazard(text: string, check: Assumption["check"]): Assumption {
  return { text, isReliedOn: false, check };
}

export function screenNamed({ screens }: Notebook, name: ScreenName): ReadScreen {
  return screens.get(name) ?? skip(`the screen "${name}" could not be read`);
}
