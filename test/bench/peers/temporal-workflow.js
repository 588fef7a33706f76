import { proxyActivities } from "@temporalio/workflow";

const { pressHome } = proxyActivities({ startToCloseTimeout: "1m", retry: { maximumAttempts: 1 } });

export function oneStep() {
  return pressHome();
}
