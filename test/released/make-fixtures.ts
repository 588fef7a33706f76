// Has the last release write fixtures/, on Linux. From the project's root:
//
//   .ci/build-released && npx vitest run --config test/released/make-fixtures.config.ts
//
// Each archive is a `.tapfleet` folder: server/, agent/, logins.json, backup/ and, for PostgreSQL,
// database.dump. Every credential in it was made for the fixture, and opens nothing else.
import { readdir, readFile, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { ipaOf } from "../apps/ipa.js";
import { onEachDatabase } from "../support/databases.js";
import { emptyPostgresDatabase, fixturePath, type Manifest, runProgram } from "./fixture-rig.js";
import { readRecords } from "./records.js";
import { signIn, startRelease } from "./release-rig.js";
import { releaseFolder } from "./release.js";

const password = "the password of ann";

onEachDatabase((dialect) => {
  test("the release writes an installation with ended, unreported and queued work", async () => {
    const databaseUrl = dialect === "postgres" ? await emptyPostgresDatabase() : undefined;
    const { folder, cwd, url, adminToken, released, phone, server, agent } = await startRelease(
      databaseUrl ? { CLOUD_DATABASE_URL: databaseUrl } : {},
    );
    const { run } = released;

    await run("tenant create acme");
    await run("site create berlin");
    await run("device label desk rack=2");
    const joinString = await run("token create --site berlin");
    const apiKey = await run("key create ci --role site-operator --all-sites --max-devices 4");
    const stdin = `${password}\n`;
    await run("user create ann --role tenant-admin --tenant default --password-stdin", { stdin });
    await run("login --tenant default --username ann --password-stdin", {
      stdin,
      env: { TAPFLEET_TOKEN: "" },
    });
    await writeFile(join(cwd, "Counter.ipa"), await ipaOf());
    await run("app upload Counter.ipa");

    const session = await run("session acquire");
    await run(`session release ${session}`);
    const submit = (line: string) => run(`run ${line} --detach --token ${apiKey}`);
    const passed = await submit(`count.yaml ${signIn}`);
    await run(`runs watch ${passed} --artifacts passed`);
    const failed = await submit("fail.yaml --retries 1");
    await run(`runs watch ${failed} --artifacts failed`, {}, 1);
    const cancelled = await submit("count.yaml --select team=nobody --wait");
    await run(`runs cancel ${cancelled}`);
    const endedRunIds = [passed, failed, cancelled];

    const tap = phone.holdTap();
    const unreportedRunId = await submit("count.yaml");
    const letThrough = await tap;
    const queuedRunIds = [await submit("count.yaml"), await submit(signIn)];
    const records = await readRecords(url, adminToken, endedRunIds);
    await server.kill("SIGTERM");
    letThrough();
    for (const spool of ["outbox", "uploads"]) {
      await expect
        .poll(() => readdir(join(folder, "agent", spool)))
        .toEqual([expect.stringMatching(/\.v1$/)]);
    }
    await agent.kill("SIGKILL");

    // A start with TLS adds the certificate authority.
    const secured = await released.serve("--own-tls");
    const [pin = expect.unreachable()] = /sha256:[\w-]+/.exec(secured.output.stderr) ?? [];
    await run(`backup ${join(folder, "backup")}`);
    await secured.kill("SIGTERM");
    if (databaseUrl) {
      const file = `--file=${join(folder, "database.dump")}`;
      await runProgram("pg_dump", ["--format=custom", "--compress=0", file, databaseUrl]);
    }

    const manifest: Manifest = {
      writtenAt: new Date().toISOString(),
      url,
      pin,
      apiKey,
      joinString,
      password,
      endedRunIds,
      unreportedRunId,
      queuedRunIds,
      records,
    };
    for (const entry of await readdir(folder, { recursive: true, withFileTypes: true })) {
      if (!entry.isFile()) continue;
      const bytes = await readFile(join(entry.parentPath, entry.name));
      const paths = [dirname(folder), cwd, releaseFolder].filter((path) => bytes.includes(path));
      expect(paths, `${entry.name} holds a path of this machine`).toEqual([]);
    }
    await writeFile(fixturePath(dialect, "json"), `${JSON.stringify(manifest, null, 1)}\n`);
    await runProgram("tar", [
      "--owner=0",
      "--group=0",
      "--numeric-owner",
      "-czf",
      fixturePath(dialect, "tar.gz"),
      "-C",
      dirname(folder),
      ".tapfleet",
    ]);
  });
});
