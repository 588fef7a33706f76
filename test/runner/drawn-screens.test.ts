import fc from "fast-check";
import { expect, test } from "vitest";
import { drawScreen, screenPlans } from "./drawn-screens.js";
import { startRig } from "./rig.js";

const once = { isLive: true, timings: { lookupMs: 0, optionalLookupMs: 0, settleMs: 0 } };
const numRuns = Number(process.env["SCREENS"] ?? 40);

test(
  "a tap lands on its target or fails, and an assertion agrees with what is drawn",
  async () => {
    const seen = { tapped: 0, refused: 0, present: 0, absent: 0 };
    const property = fc.asyncProperty(screenPlans, async (plan) => {
      const { screenXml, things, labelAt } = drawScreen(plan);
      const { phone, run } = await startRig("replay", { screenXml, mjpegPort: false });
      const taps = things.map(
        ({ label }) => `- tapOn: { text: ${label}, optional: true, waitToSettleTimeoutMs: 0 }`,
      );
      const landed: (string | undefined)[] = [];
      let count = 0;
      const { steps } = await run(taps.join("\n") || "- assertTrue: ${true}", {
        ...once,
        onStep() {
          const tap = phone.taps[count];
          landed.push(tap && (labelAt(tap.x, tap.y) ?? "nothing"));
          count = phone.taps.length;
        },
      });
      for (const [index, { label, isWhollyFree, liesOnAButton }] of things.entries()) {
        const hasPassed = steps[index]?.message === "";
        expect([label, landed[index]]).toEqual([label, hasPassed ? label : undefined]);
        // Refusing every tap would keep the first rule, so one that is in no doubt must be made.
        expect([label, hasPassed || !isWhollyFree || liesOnAButton]).toEqual([label, true]);
        seen[hasPassed ? "tapped" : "refused"]++;
      }

      // Maestro's limit of a tenth lies between these.
      const clear = things.filter(({ paintedShare }) => paintedShare === 0 || paintedShare > 0.5);
      const assertions = clear.map(
        ({ label, paintedShare }) => `- assert${paintedShare === 0 ? "Not" : ""}Visible: ${label}`,
      );
      expect((await run(assertions.join("\n") || "- assertTrue: ${true}", once)).message).toBe("");
      for (const { paintedShare } of clear) seen[paintedShare === 0 ? "absent" : "present"]++;
    });
    await fc.assert(property, { seed: 13, numRuns });
    expect(Math.min(...Object.values(seen))).toBeGreaterThan(20);
  },
  numRuns * 1500,
);
