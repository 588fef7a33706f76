import { type ComponentProps, type ReactNode, useId } from "react";

interface Labelled {
  label: string;
  hint?: string | undefined;
}

function Labelling(props: Labelled & { children: (ids: object) => ReactNode }): ReactNode {
  const id = useId();
  return (
    <div className="field">
      <label htmlFor={id}>{props.label}</label>
      {props.children({ id, "aria-describedby": props.hint && `${id}-hint` })}
      {props.hint && <small id={`${id}-hint`}>{props.hint}</small>}
    </div>
  );
}

export function Field({ label, hint, ...input }: Labelled & ComponentProps<"input">): ReactNode {
  return (
    <Labelling label={label} hint={hint}>
      {(ids) => <input autoComplete="off" spellCheck={false} {...ids} {...input} />}
    </Labelling>
  );
}

export function ReasonField({ required }: { required?: boolean }): ReactNode {
  return (
    <Field
      label="Reason"
      name="reason"
      hint="Kept in the audit log."
      maxLength={1000}
      required={required}
    />
  );
}

export function Lines({ label, hint, ...area }: Labelled & ComponentProps<"textarea">): ReactNode {
  return (
    <Labelling label={label} hint={hint}>
      {(ids) => <textarea rows={2} autoComplete="off" spellCheck={false} {...ids} {...area} />}
    </Labelling>
  );
}

export type Choices = [value: string, label: string][];

export function Options({ of: choices }: { of: Choices }): ReactNode {
  return choices.map(([value, label]) => (
    <option key={value} value={value}>
      {label}
    </option>
  ));
}

export function Select({
  label,
  hint,
  choices,
  ...select
}: Labelled & { choices: Choices } & ComponentProps<"select">): ReactNode {
  return (
    <Labelling label={label} hint={hint}>
      {(ids) => (
        <select {...ids} {...select}>
          <Options of={choices} />
        </select>
      )}
    </Labelling>
  );
}

export function Check({ label, ...input }: { label: string } & ComponentProps<"input">): ReactNode {
  return (
    <label className="check">
      <input type="checkbox" {...input} /> {label}
    </label>
  );
}

export function Segments(props: {
  label: string;
  choices: string[];
  chosen: string;
  onChoose: (choice: string) => void;
}): ReactNode {
  return (
    <span className="segments" role="group" aria-label={props.label}>
      {props.choices.map((choice) => (
        <button
          key={choice}
          type="button"
          aria-pressed={choice === props.chosen}
          onClick={() => props.onChoose(choice)}
        >
          {choice}
        </button>
      ))}
    </span>
  );
}
