import { TapfleetError } from "../../error.js";
import { plainText } from "../../plain-text.js";

/** Gathers the mistakes in many files, so that one run reports them all. */
export class ProblemList {
  /** By message, since every flow that calls a bad subflow meets the same mistake. */
  private readonly problems = new Map<string, TapfleetError>();

  async collect<T>(work: () => T | Promise<T>): Promise<T | undefined> {
    try {
      return await work();
    } catch (error) {
      if (!(error instanceof TapfleetError)) throw error;
      this.problems.set(plainText(error.message), error);
      return undefined;
    }
  }

  /** Throws one error, with a line for each mistake. */
  throwIfAny(): void {
    const [first] = this.problems.values();
    if (first === undefined) return;
    const message = [...this.problems.keys()].join("\n");
    throw new TapfleetError("invalid_argument", message, { field: first.field });
  }
}
