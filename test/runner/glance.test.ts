import { expect, test } from "vitest";
import { compareBothWays } from "./both-ways.js";
import { element, impatient, screenOf, startRig } from "./rig.js";

const types = ["Button", "Cell", "Other", "Image", "StaticText", "Table", "TabBar", "TextField"];
const labels = ["Go", "go", "A b", "A&#10;b", "a.b", "&quot; OR 1 == 1", "Caf\u00e9", "Cafe\u0301"];

/** Nested, overlapping and partly hidden elements that share a few names. */
function randomScreen(seed: number) {
  const below = (limit: number) => (seed = (seed * 48_271) % 2_147_483_647) % limit;
  const draw = (depth: number): string => {
    const type = below(25) === 0 ? "Keyboard" : (types[below(types.length)] ?? "");
    const frame = [below(8) * 50 - 20, below(18) * 50 - 20, 40 + below(300), 40 + below(300)];
    const label = below(3) === 0 ? (labels[below(labels.length)] ?? "") : `Item ${below(20)}`;
    const name = [label, label, `id-${below(12)}`, `app/id-${below(12)}`][below(4)] ?? "";
    const children = Array.from({ length: depth < 2 ? below(3) : 0 }, () => draw(depth + 1));
    return element(type, frame, { label, name, visible: String(below(5) > 0) }, children);
  };
  return screenOf([draw(0), draw(0), draw(0), draw(0)]);
}

test("a glance agrees with the page source on seeded screens", async () => {
  let targets = 0;
  for (let seed = 1; seed <= 10; seed++) {
    const { driver } = await startRig("replay", randomScreen(seed * 7919));
    const { disagreements, target } = await compareBothWays(driver);
    expect({ seed, disagreements }).toEqual({ seed, disagreements: [] });
    targets += target.length;
  }
  expect(targets).toBeGreaterThan(20);
}, 60_000);

test.each([
  ["signin", "- tapOn: { id: email }"],
  ["lab", "- tapOn: Note"],
  ["lab", "- tapOn: Show alert"],
] as const)("a glance agrees with the page source in %s, around %j", async (app, step) => {
  const { driver, pass } = await startRig(app);
  const before = await compareBothWays(driver);
  await pass(step);
  const after = await compareBothWays(driver);
  expect([...before.disagreements, ...after.disagreements]).toEqual([]);
  expect(before.target.length).toBeGreaterThan(3);
});

test("a row that repeats its text costs one page source, and its text is tapped", async () => {
  const text = element("StaticText", [20, 110, 100, 20], { label: "Wi-Fi" });
  const row = element("Cell", [0, 100, 390, 44], { label: "Wi-Fi" }, [text]);
  const { phone, pass } = await startRig("replay", screenOf([row]));
  await pass("- assertVisible: Wi-Fi");
  for (const steps of ["- tapOn: Wi-Fi", "- assertVisible: Wi-Fi\n- tapOn: Wi-Fi"]) {
    const { calls } = await pass(steps);
    expect(calls).toEqual(["POST /elements", "GET /source", "GET /alert/text", "POST /actions"]);
  }
  expect(phone.taps).toMatchObject([{ x: 70 }, { x: 70 }]);
});

test("a text stays text in a predicate", async () => {
  const { run } = await startRig("counter");
  const { calls, state } = await run(`- assertNotVisible: 'x" OR label != "%@'`, impatient);
  expect([state, calls.includes("GET /source")]).toEqual(["succeeded", false]);
});

test("a build of WDA that lacks an attribute is read by its page source from then on", async () => {
  const { phone, pass } = await startRig("counter");
  void phone.faults.fail("POST /elements", "unknown error", "The attribute 'traits' is unknown.");
  await pass("- assertVisible: Add one");
  expect((await pass("- assertVisible: Add one")).calls).toEqual(["GET /source"]);
});

test("a holder who shares the session gets WDA's usual replies", async () => {
  const { driver, pass } = await startRig("counter");
  const body = Buffer.from(JSON.stringify({ using: "id", value: "increment" }));
  for (let round = 0; round < 2; round++) {
    await pass("- assertVisible: Add one");
    const path = "/session/current/element";
    const reply = await driver.control({}).forward({ method: "POST", path, body });
    expect(Object.keys(JSON.parse(reply.body.toString()).value)).toHaveLength(2);
  }
});
