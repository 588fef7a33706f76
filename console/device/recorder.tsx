import type { ReactNode } from "react";
import { Link } from "wouter";
import type { SavedFlow } from "../../core/recording/recording.js";
import { Ask } from "../ui/ask.js";
import { Copyable } from "../ui/copy.js";
import { download } from "../ui/download.js";
import { Field } from "../ui/fields.js";
import type { Values } from "../ui/form.js";
import { Card } from "../ui/page.js";
import { type Made, saveFlow, stepText } from "./made-moves.js";

interface RecorderProps {
  deviceId: string;
  made: Made[];
  onClear: () => void;
}

export function Recorder({ deviceId, made, onClear }: RecorderProps): ReactNode {
  const save = async ({ text }: Values): Promise<SavedFlow> => {
    const saved = saveFlow(made, text("name"));
    download(`${text("name")}.yaml`, saved.yaml);
    return saved;
  };
  const result = ({ yaml, variables }: SavedFlow): ReactNode => (
    <>
      <Copyable label="the flow" text={yaml} />
      <p className="muted">
        It is in your downloads.{" "}
        {variables.length > 0 && `A run needs the secret ${variables.join(", ")}. `}
        <Link href={`/runs/new?device=${deviceId}`} state={{ flow: yaml }}>
          Open it in the editor
        </Link>
      </p>
    </>
  );
  const actions = made.length > 0 && (
    <>
      <button onClick={onClear}>Clear</button>
      <Ask
        label="Save as a flow"
        about="What went into a password field is saved as a variable."
        submit={save}
        result={result}
      >
        <Field label="Name" name="name" placeholder="Sign in" required />
      </Ask>
    </>
  );
  return (
    <Card title="Recording" actions={actions}>
      {made.length === 0 ? (
        <p className="none">
          Click, drag and type on the picture. Each move becomes a step of a flow.
        </p>
      ) : (
        <div className="moves">
          <ol>
            {made.map((each, index) => (
              <li key={index}>
                <code>{stepText(each)}</code>
              </li>
            ))}
          </ol>
        </div>
      )}
    </Card>
  );
}
