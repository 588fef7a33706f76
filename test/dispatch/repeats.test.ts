import { expect, test } from "vitest";
import { startControlPlane } from "../support/control-plane.js";
import { onEachDatabase } from "../support/databases.js";
import { countOnce } from "../support/flows.js";

onEachDatabase((dialect) => {
  test("an idempotency key does not answer with a run that had other variables", async () => {
    const { tasks } = (await startControlPlane(dialect)).admin;
    const submit = (variables: Record<string, string>) =>
      tasks.submitRun({ flows: [countOnce], wait: true, idempotencyKey: "build-7", variables });
    const refusal = { code: "already_exists" };

    const runId = (await submit({ STAGE: "test", USER: "ada" })).run?.id;
    expect((await submit({ USER: "ada", STAGE: "test" })).run?.id).toBe(runId);
    await expect(submit({ STAGE: "live", USER: "ada" })).rejects.toMatchObject(refusal);
    await expect(submit({ USER: "ada" })).rejects.toMatchObject(refusal);

    await tasks.cancelRun({ runId });
    const rerun = (STAGE: string) =>
      tasks.retryRun({ runId, idempotencyKey: "again", variables: { STAGE } });
    expect((await rerun("live")).taskIds).toEqual((await rerun("live")).taskIds);
    await expect(rerun("test")).rejects.toMatchObject(refusal);
  });
});
