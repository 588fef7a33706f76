import { CounterApp } from "./counter.js";
import { LabApp, type LabTiming } from "./lab.js";
import { ListApp } from "./list.js";
import { SafariApp } from "./safari.js";
import { SignInApp } from "./sign-in.js";

export interface BuiltInApps {
  signIn: SignInApp;
  list: ListApp;
  counter: CounterApp;
  safari: SafariApp;
  lab: LabApp;
}

export function createBuiltInApps(labTiming?: LabTiming): BuiltInApps {
  return {
    signIn: new SignInApp(),
    list: new ListApp(),
    counter: new CounterApp(),
    safari: new SafariApp(),
    lab: new LabApp(labTiming),
  };
}
