import { expect, onTestFinished, test } from "vitest";
import { createTapfleetClient } from "../../client/client.js";
import { startLink } from "../proof/rig/link.js";
import { startControlPlane } from "../support/control-plane.js";
import { onPostgres } from "../support/databases.js";
import { submit } from "../support/flows.js";
import { ScriptedHost } from "../support/scripted-host.js";

onPostgres(() => {
  test("a link that breaks in the middle of an upload is no failure of the server's", async () => {
    const plane = await startControlPlane("postgres");
    const host = await ScriptedHost.join(plane);
    await submit(plane.admin);
    const { attemptId } = await host.claim();
    const link = await startLink([plane.port], 0);
    host.client = createTapfleetClient({ url: link.url, token: host.secret });
    onTestFinished(() => host.client.close());
    const lock = await plane.sql.transaction();
    await lock("hosts").forUpdate();
    const uploading = host.upload(attemptId, "screen.png", new Uint8Array(1000)).catch(() => {});
    const blocked = "select 1 from pg_locks where pg_backend_pid() = any(pg_blocking_pids(pid))";
    await expect.poll(async () => (await lock.raw(blocked)).rowCount).toBeGreaterThan(0);

    link.cut();
    await uploading;
    await lock.commit();

    const logged = () => plane.logLines.filter((line) => /UploadArtifact|call failed/.test(line));
    await expect.poll(logged).not.toEqual([]);
    expect(logged().join()).not.toMatch(/call failed|internal/);
  });
});
