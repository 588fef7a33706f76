import { expect, test } from "vitest";
import { acquirePhone } from "../../client/index.js";
import { flowOfMoves } from "../../core/recording/moves.js";
import { countOf, startFleet } from "./rig.js";

test("each part of a text is checked for a secure field, and later steps still use finds", async () => {
  const { admin, phone } = await startFleet();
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
  const finds = countOf(phone, "POST /elements");
  expect(await isSecret("@example.com\nhunter2")).toBe(true);
  expect(countOf(phone, "POST /elements")).toBeGreaterThan(finds);
});
