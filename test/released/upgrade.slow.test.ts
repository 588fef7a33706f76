import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { expect, inject, test } from "vitest";
import { secret, signIn, startRelease } from "./release-rig.js";

test.skipIf(!inject("hasRelease"))(
  "the server is upgraded under a released agent, which finishes its task and takes more",
  async () => {
    const { cwd, released, today, phone, server, agent } = await startRelease();
    const tap = phone.holdTap();
    const running = await released.run("run count.yaml --detach");
    const letThrough = await tap;
    const queued = await released.run(`run ${signIn} --detach`);

    await server.kill("SIGTERM");
    await today.serve();
    letThrough();

    await today.run(`runs watch ${running} --artifacts saved`);
    await released.run(`runs watch ${queued}`);
    await today.run(`run count.yaml ${signIn}`);
    const session = await today.run("session acquire");
    const launch = JSON.stringify({ launchApp: "dev.tapfleet.counter" });
    const count = JSON.stringify({ tapOn: { id: "increment" } });
    await today.run(`session act ${session} ${launch} ${count}`);
    await today.run(`session release ${session}`);
    await today.run("run type-secret.yaml --secret PASSWORD");
    expect(await today.run("run look.yaml", {}, 1)).not.toContain(secret);

    expect(await readdir(join(cwd, "saved"), { recursive: true })).toContainEqual(
      expect.stringMatching(/counted\.png$/),
    );
    expect(await agent.kill("SIGTERM")).toMatchObject({ code: 0 });
  },
  120_000,
);
