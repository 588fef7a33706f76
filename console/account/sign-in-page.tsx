import type { ReactNode } from "react";
import logo from "../logo.svg";
import { Field } from "../ui/fields.js";
import { Form, type Values } from "../ui/form.js";
import { Problem } from "../ui/states.js";
import { signIn } from "./sign-in-calls.js";

export function SignInPage({ linkProblem }: { linkProblem: unknown }): ReactNode {
  const submit = ({ text }: Values): Promise<void> =>
    signIn({
      case: "password",
      value: { tenant: text("tenant"), username: text("username"), password: text("password") },
    });
  return (
    <main className="sign-in">
      <title>Sign in · Tapfleet</title>
      <img src={logo} alt="" />
      <h1>Sign in to Tapfleet</h1>
      <div className="card padded">
        <Problem error={linkProblem} />
        <Form label="Sign in" submit={submit}>
          <Field label="User name" name="username" autoComplete="username" required autoFocus />
          <Field
            label="Password"
            name="password"
            type="password"
            autoComplete="current-password"
            required
          />
          <Field label="Tenant" name="tenant" placeholder="default" />
        </Form>
      </div>
      <p className="muted">
        Have only a key? <code>tapfleet console</code> prints a link that signs you in.
      </p>
    </main>
  );
}
