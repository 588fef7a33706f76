import { spawnSync } from "node:child_process";
import { readFile, stat } from "node:fs/promises";
import { parse } from "plist";
import { expect, test } from "vitest";
import { writeServiceUnit } from "../../agent/service/install.js";
import { readAgentSettings } from "../../agent/settings.js";
import { scratchFolder } from "../support/databases.js";

const odd = `/a b/100%h $HOME \${X} "q" 'r' \\ ; <&> é\nExecStartPre=/bin/false`;
const program = [`${odd}/node`, `${odd}/main.js`];
const hasSystemd = !spawnSync("systemd-analyze", ["--version"]).error;

async function write(manager: "launchd" | "systemd") {
  const env = {
    HOST_AGENT_STATE_DIR: odd,
    HOST_AGENT_ENROLLMENT_TOKEN: "one-time-token",
    HOST_AGENT_ALLOWED_ORIGINS: "https://a.invalid https://b.invalid",
    HTTPS_PROXY: "http://ada:p%40ss@proxy.invalid",
    UNRELATED: "unrelated",
  };
  const settings = readAgentSettings({ env });
  const folder = await scratchFolder();
  const { path } = await writeServiceUnit({ manager, program, settings, env, folder });
  const text = await readFile(path, "utf8");
  expect(text).not.toMatch(/one-time-token|unrelated/);
  expect((await stat(path)).mode & 0o777).toBe(0o600);
  return { path, text, folder, settings };
}

test("the launchd unit gives the agent the same settings, with every path as text", async () => {
  const { text, settings } = await write("launchd");
  const unit = parse(text) as { EnvironmentVariables: Record<string, string> };
  expect(unit).toMatchObject({
    ProgramArguments: [...program, "agent", "run"],
    KeepAlive: true,
    EnvironmentVariables: { HTTPS_PROXY: "http://ada:p%40ss@proxy.invalid" },
  });
  expect(readAgentSettings({ env: unit.EnvironmentVariables })).toEqual({
    ...settings,
    enrollment: undefined,
  });
});

test.runIf(hasSystemd)("systemd accepts its unit, and reads every path as text", async () => {
  const { path, folder } = await write("systemd");
  const verify = (env = {}) =>
    spawnSync("systemd-analyze", ["verify", "--user", "--man=no", path], {
      encoding: "utf8",
      env: { PATH: process.env["PATH"], HOME: folder, XDG_RUNTIME_DIR: folder, ...env },
    });

  expect(verify()).toMatchObject({ status: 0, stderr: "" });
  const { stdout: dump } = verify({ SYSTEMD_LOG_LEVEL: "debug" });
  expect(dump).toContain(`Environment: HOST_AGENT_STATE_DIR=${odd}\n`);
  expect(dump).toContain("Environment: HTTPS_PROXY=http://ada:p%40ss@proxy.invalid\n");
  // It shows each word as a shell would quote it.
  const shown = odd.replace(/["$\\]/g, "\\$&").replace("\n", "\\n");
  expect(dump).toContain(`tapfleet "${shown}/node" "${shown}/main.js" agent run\n`);
});
