import { hash } from "node:crypto";
import { create } from "@bufbuild/protobuf";
import { DOMParser, onWarningStopParsing } from "@xmldom/xmldom";
import { expect, test } from "vitest";
import { htmlReport, junitReport } from "../../client/reports/index.js";
import { StepOutcome } from "../../gen/tapfleet/v1/flow_pb.js";
import { AttemptSchema, RunSchema, TaskSchema, TaskState } from "../../gen/tapfleet/v1/task_pb.js";

const awkward = `<script>alert("é & 日本 😀")</script>]]>'\u0000\u001b\uffff\ud800`;
const readable = `<script>alert("é & 日本 😀")</script>]]>'\\u0000\\u001b\ufffd\ufffd`;

function resultOf(name: string, states: TaskState[], more = {}) {
  const state = states.at(-1);
  const attempts = states.map((state, index) =>
    create(AttemptSchema, {
      number: index + 1,
      state,
      message: name,
      device: { name },
      steps: [{ text: name, message: name, outcome: StepOutcome.FAILED, artifactNames: ["f.png"] }],
      artifacts: [{ name: "f.png", contentType: "image/png", sizeBytes: 3n }],
    }),
  );
  const task = create(TaskSchema, { name, path: "a/b.yaml", message: name, state, ...more });
  return { task, attempts };
}

function runOf(...tasks: ReturnType<typeof resultOf>[]) {
  return { run: create(RunSchema, { name: awkward }), tasks };
}

function casesOf(results: ReturnType<typeof runOf>) {
  const xml = [...junitReport(results)].join("");
  const parser = new DOMParser({
    // A replacement character is what the report is meant to write.
    onError: (_, message) => message.includes("replacement") || onWarningStopParsing(),
  });
  return [...parser.parseFromString(xml, "text/xml").getElementsByTagName("testcase")];
}

async function pageOf(results: ReturnType<typeof runOf>, maxImageBytes?: number) {
  let page = "";
  const readArtifact = async () => Buffer.from("png");
  for await (const piece of htmlReport(results, { readArtifact, maxImageBytes })) page += piece;
  return page;
}

const { SUCCEEDED, FAILED, ERRORED, LOST, CANCELLED, EXPIRED } = TaskState;

test.for([
  [[SUCCEEDED], []],
  [[FAILED], ["failure"]],
  [[ERRORED], ["error"]],
  [[LOST], ["error"]],
  [[CANCELLED], ["error"]],
  [[EXPIRED], ["error"]],
  [
    [ERRORED, FAILED, SUCCEEDED],
    ["flakyFailure", "flakyError"],
  ],
  [
    [ERRORED, FAILED, FAILED],
    ["failure", "rerunFailure", "rerunError"],
  ],
] as [TaskState[], string[]][])("JUnit marks %j", ([states, elements]) => {
  const flaky = states.length > 1 && states.at(-1) === SUCCEEDED;
  const [testcase] = casesOf(runOf(resultOf("a", states, { flaky })));
  const children = [...(testcase?.childNodes ?? [])].map((node) => node.nodeName);
  expect(children.filter((name) => name !== "#text")).toEqual([...elements, "system-out"]);
});

test("JUnit keeps text as text, and names apart", () => {
  const cases = casesOf(runOf(resultOf(awkward, [FAILED]), resultOf(awkward, [FAILED])));
  expect(cases.map((each) => each.getAttribute("name"))).toEqual([readable, `${readable} (2)`]);
  expect(cases[0]?.getElementsByTagName("failure")[0]?.textContent).toBe(readable);
});

test("the page keeps text as text, and its policy allows only its own style and images", async () => {
  const page = await pageOf(runOf(resultOf(awkward, [FAILED])));
  const [, style = ""] = /<style>(.*)<\/style>/s.exec(page) ?? [];

  expect(page).toContain("&lt;script&gt;alert(&quot;é &amp; 日本 😀&quot;)");
  expect(page).not.toMatch(/<script|https?:/);
  expect(page.replaceAll("&#39;", "'")).toContain(
    `default-src 'none'; img-src data:; style-src 'sha256-${hash("sha256", style, "base64")}'`,
  );
});

test("screenshots past the page's limit are named instead", async () => {
  const page = await pageOf(runOf(resultOf("a", [FAILED, FAILED, FAILED])), 7);
  expect(page.match(/<img |f.png is left out/g)).toEqual(["<img ", "<img ", "f.png is left out"]);
});
