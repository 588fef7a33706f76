import { expect, test } from "vitest";
import { acquirePhone } from "../../client/index.js";
import { flowOfMoves } from "../../core/recording/moves.js";
import { startFleet } from "./rig.js";

test("each part of a text is checked for a secure field", async () => {
  const { admin } = await startFleet();
  const held = await acquirePhone(admin);
  await held.openApp("dev.tapfleet.signin");
  const isSecret = async (text: string) => {
    const flow = flowOfMoves([
      { kind: "tap", on: { id: "email" } },
      { kind: "type", text },
    ]);
    return (await held.act({ flow })).typedIntoSecureField;
  };
  expect(await isSecret("ada\n")).toBe(false);
  expect(await isSecret("@example.com\nhunter2")).toBe(true);
});
