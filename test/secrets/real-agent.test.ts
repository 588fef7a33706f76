import { Readable } from "node:stream";
import { expect, test } from "vitest";
import { follow, outcome } from "../access/rig.js";
import { startFleet } from "../live/rig.js";
import { ended, flowOf, submit } from "../support/flows.js";

test("with a real agent, only a secret in a plain field restricts pictures, and the phone is then free to watch", async () => {
  const { caller } = await startFleet({ phones: [{ model: "iPhone SE" }] });
  const [ci, other] = [await caller("ci"), await caller("other")];
  const pictureAfterTypingIn = async (field: string) => {
    const flow = await flowOf(
      `- launchApp: dev.tapfleet.signin\n- tapOn: { id: ${field} }\n- inputText: \${PIN}\n- takeScreenshot: typed`,
    );
    const taskId = await submit(ci, { flows: [flow], secrets: { PIN: "swordfish" } });
    expect((await ended(ci, taskId)).state).toBe("succeeded");
    const listed = async () => (await other.artifacts.listArtifacts({ taskId })).artifacts;
    await expect.poll(listed).toHaveLength(1);
    const download = other.artifacts.downloadArtifact({ artifactId: (await listed())[0]?.id });
    return outcome(Readable.from(download).toArray());
  };

  expect(await pictureAfterTypingIn("password")).toBe("ok");
  expect(await pictureAfterTypingIn("email")).toBe("permission_denied");

  const view = await follow((signal) =>
    other.sessions.watchScreen({ device: "phone-1" }, { signal }),
  );
  await expect.poll(() => view.error ?? view.messages.some(({ frame }) => frame)).toBe(true);
});
