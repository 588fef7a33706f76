import { quote } from "../../core/flow/excerpt.js";
import type { FlowFile } from "../../core/flow/structure.js";
import { parseTemplate } from "../../core/flow/template.js";
import type { ValueRule } from "../../core/flow/values.js";
import type { FlowVariable } from "../../gen/tapfleet/v1/flow_pb.js";
import type { Run } from "./run.js";
import { StepFailure } from "./step-failure.js";

const maxExpandedCharacters = 1_000_000;
const maxNotes = 20;

/** Where a step runs. */
export interface Place {
  file: FlowFile;
  depth: number;
  /** Never changed, so that leaving a subflow needs no undoing. */
  variables: ReadonlyMap<string, string>;
  /** Whether an enclosing step will forgive a failure, which then needs no evidence. */
  forgiven: boolean;
}

/** One step's view of the run: its variables, and what it has to report. */
export class Scope {
  readonly notes: string[] = [];
  readonly artifactNames: string[] = [];
  /** Set by a step that had nothing to do. */
  skipped = false;

  constructor(
    readonly run: Run,
    readonly place: Place,
    readonly optional: boolean,
  ) {}

  get lookupMs(): number {
    return this.optional ? this.run.optionalLookupMs() : this.run.timings.lookupMs;
  }

  note(text: string): void {
    if (this.notes.length < maxNotes && !this.notes.includes(text)) this.notes.push(text);
  }

  skip(reason: string): void {
    this.skipped = true;
    this.note(reason);
  }

  async expand(template: string, variables = this.place.variables): Promise<string> {
    await this.run.pacer.breathe();
    let text = "";
    for (const { kind, source } of parseTemplate(template)) {
      text += kind === "text" ? source : await this.valueOf(source.trim(), variables);
      requireSize(text.length);
    }
    return text;
  }

  async read<T>(name: string, template: string, rule: ValueRule<T>): Promise<T> {
    const value = rule.parse(await this.expand(template));
    if (value !== undefined) return value;
    throw new StepFailure(`${name} must be ${rule.expected}, which ${quote(template)} is not.`);
  }

  /** The variables with `env` added. Each may use those before it. */
  async define(
    env: readonly FlowVariable[],
    outer = this.place.variables,
  ): Promise<ReadonlyMap<string, string>> {
    if (env.length === 0) return outer;
    const variables = new Map(outer);
    let characters = 0;
    for (const { name, value } of env) {
      const text = await this.expand(value, variables);
      requireSize((characters += text.length));
      variables.set(name, text);
    }
    return variables;
  }

  /** Runs the JavaScript of a `file`, or else an expression, whose value it gives as text. */
  async evaluate(
    source: string,
    variables: ReadonlyMap<string, string>,
    file = "",
  ): Promise<string> {
    const { sandbox, masker, copiedText } = this.run;
    const result = await sandbox.evaluate({
      source,
      variables,
      copiedText,
      wantsValue: file === "",
    });
    for (const line of result.logs) this.note(`Log: ${masker.hideValues(line)}`);
    if (result.error === undefined) return result.value;
    const where = file && ` at ${file}${result.line === undefined ? "" : `:${result.line}`}`;
    throw new StepFailure(`The script failed${where}: ${masker.hideValues(result.error)}`);
  }

  /** Most expressions are a variable's name, which needs no sandbox. */
  private async valueOf(source: string, variables: ReadonlyMap<string, string>): Promise<string> {
    if (source === "") return "";
    const isName = /^[\p{L}_][\p{L}\p{N}_]*$/u.test(source);
    const value =
      (isName ? variables.get(source) : undefined) ?? (await this.evaluate(source, variables));
    if (isName && value === "undefined") this.note(`${source} is not set.`);
    return value;
  }
}

/** Variables that are made from one another can double at each line. */
function requireSize(characters: number): void {
  if (characters <= maxExpandedCharacters) return;
  throw new StepFailure(`The values expand to over ${maxExpandedCharacters} characters.`);
}
