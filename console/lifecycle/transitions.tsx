import type { ReactNode } from "react";
import { Lifecycle } from "../../gen/tapfleet/v1/fleet_pb.js";
import { type Permission, useMay } from "../account/caller.js";
import { Ask } from "../ui/ask.js";
import { Field } from "../ui/fields.js";
import type { Values } from "../ui/form.js";

const { PENDING, ACTIVE, SUSPENDED, UNPAIRED } = Lifecycle;

const rules = {
  Suspend: { from: [ACTIVE], needs: "operate", danger: false },
  Resume: { from: [SUSPENDED], needs: "operate", danger: false },
  Transfer: { from: [ACTIVE, SUSPENDED], needs: "lifecycle", danger: false },
  "Re-enroll": { from: [UNPAIRED], needs: "lifecycle", danger: false },
  Unpair: { from: [ACTIVE, SUSPENDED], needs: "lifecycle", danger: true },
  Retire: { from: [PENDING, ACTIVE, SUSPENDED, UNPAIRED], needs: "lifecycle", danger: true },
} satisfies Record<string, { from: Lifecycle[]; needs: Permission; danger: boolean }>;

interface Offer {
  /** What will happen. */
  about: string;
  fields?: ReactNode;
  call: (common: { reason: string; idempotencyKey: string }, values: Values) => Promise<unknown>;
}

interface TransitionsProps {
  subject: { name: string; lifecycle: Lifecycle };
  offers: Partial<Record<keyof typeof rules, Offer>>;
}

/** The buttons that fit both the subject's lifecycle and the caller's role. */
export function Transitions({ subject, offers }: TransitionsProps): ReactNode {
  const may = useMay();
  return Object.entries(rules).map(([verb, { from, needs, danger }]) => {
    const offer = offers[verb as keyof typeof rules];
    if (!offer || !may(needs) || !from.some((state) => state === subject.lifecycle)) return null;
    const submit = (values: Values): Promise<unknown> =>
      offer.call({ reason: values.text("reason"), idempotencyKey: values.idempotencyKey }, values);
    return (
      <Ask
        key={verb}
        label={verb}
        title={`${verb} ${subject.name}?`}
        about={offer.about}
        danger={danger}
        submit={submit}
      >
        {offer.fields}
        <ReasonField required />
      </Ask>
    );
  });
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
