import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { expect } from "vitest";
import { writeFolder } from "../flows/flow-files.js";
import { scratchFolder } from "../support/databases.js";
import { freePort } from "../support/free-port.js";
import { type ProcessOptions, spawnTapfleet } from "../support/processes.js";
import { releaseFolder } from "./release.js";
import { startTapGate } from "./tap-gate.js";

/** The simulator's password. No flow holds it, so one that signs in has been given its secret. */
export const secret = "correct-horse";

const counter = "appId: dev.tapfleet.counter\n---\n- launchApp\n";
const signInApp = "appId: dev.tapfleet.signin\n---\n";
const flows = {
  "count.yaml": `${counter}- tapOn: Add one\n- assertVisible: "Count: 1"\n- takeScreenshot: counted\n`,
  "fail.yaml": `${counter}- assertTrue: \${1 > 2}\n`,
  "sign-in.yaml": `appId: dev.tapfleet.signin
---
- launchApp
- runScript: greeting.js
- tapOn: { id: email }
- inputText: \${EMAIL}
- tapOn: { id: password }
- inputText: \${PASSWORD}
- tapOn: Sign in
- assertVisible: \${output.greeting}
`,
  "type-secret.yaml": `${signInApp}- launchApp\n- tapOn: { id: email }\n- inputText: \${PASSWORD}\n`,
  "look.yaml": `${signInApp}- extendedWaitUntil: { visible: correct, timeout: 100 }\n`,
  "greeting.js": "output.greeting = `${MAESTRO_GREETING} ${EMAIL}`;\n",
};

export const signIn = "sign-in.yaml -e EMAIL=ada@example.com --secret PASSWORD";

/** The released server, agent and simulated phone, as a user set them up, with an idle phone. */
export async function startRelease(storage: Record<string, string> = {}) {
  const home = await scratchFolder();
  const folder = join(home, ".tapfleet");
  const cwd = await writeFolder(flows);
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const env: Record<string, string> = {
    HOME: home,
    CLOUD_LISTEN: `127.0.0.1:${port}`,
    TAPFLEET_URL: url,
    PASSWORD: secret,
    MAESTRO_GREETING: "Signed in as",
    NODE_OPTIONS: `--require ${JSON.stringify(join(import.meta.dirname, "anonymous.cjs"))}`,
    ...storage,
  };

  const programOf = (main?: string) => {
    const spawn = (line: string, options: ProcessOptions = {}) =>
      spawnTapfleet(line.split(" "), { main, cwd, ...options, env: { ...env, ...options.env } });
    const run = async (line: string, options?: ProcessOptions, code = 0) => {
      const result = await spawn(line, options).exited;
      expect(result, `tapfleet ${line}: ${result.stdout}${result.stderr}`).toMatchObject({ code });
      return result.stdout.trim();
    };
    const serve = async (flags = "") => {
      const server = spawn(`server ${flags}`.trim());
      await server.printed(/listening/);
      return server;
    };
    return { spawn, run, serve };
  };
  const released = programOf(join(releaseFolder, "dist/cli/main.js"));

  // The released agent was made for the released simulator, and today's may be harsher.
  const simulator = released.spawn("simulator --port 0 --no-mjpeg");
  await simulator.printed(/^http:\S+\s/m);
  const phone = await startTapGate(/^http:\S+/m.exec(simulator.output.stdout)?.[0] ?? "");

  const server = await released.serve();
  const adminToken = (await readFile(join(folder, "server/admin-token"), "utf8")).trim();
  env["TAPFLEET_TOKEN"] = adminToken;
  const joinString = await released.run("token create");
  await released.run(`agent setup --join ${joinString} --username lab --password-stdin`, {
    stdin: "a local password\n",
  });
  await released.run(`agent device add desk --wda-url ${phone.url} --label team=checkout`);
  const agent = released.spawn("agent run");
  await expect.poll(() => released.run("device list")).toMatch(/idle/);

  return { folder, cwd, url, adminToken, released, today: programOf(), phone, server, agent };
}
