import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parseJoinString } from "../../core/join-string.js";
import { Role } from "../../gen/tapfleet/v1/access_service_pb.js";
import { startControlPlane } from "../support/control-plane.js";
import { onChosenDatabase } from "../support/databases.js";
import { submit } from "../support/flows.js";
import { ScriptedHost } from "../support/scripted-host.js";
import { enroll, newSite, present, refusal, rotate, textOf, withKey } from "./rig.js";

const tableNames = {
  sqlite: "select name from sqlite_master where type = 'table'",
  postgres: "select tablename as name from pg_tables where schemaname = current_schema()",
};

onChosenDatabase((dialect) => {
  test("after a full scenario, no table, file, log, event or error holds a secret", async () => {
    const given = {
      admin: "admin-secret-0123456789",
      listed: "listed-secret-0123456789",
      fixed: "static-secret-0123456789",
      password: "first password",
      next: "second password",
      pin: "flow-secret-0123456789",
    };
    const plane = await startControlPlane(dialect, {
      CLOUD_ADMIN_TOKEN: given.admin,
      CLOUD_ENROLLMENT_TOKENS_JSON: JSON.stringify([given.listed]),
      CLOUD_HOST_CREDENTIALS_JSON: JSON.stringify([{ host_id: "rack", token: given.fixed }]),
    });
    const { access, fleet, events } = plane.admin;
    const anonymous = plane.as();
    const role = { role: Role.TENANT_ADMIN };
    await access.createUser({ name: "tester", password: given.password, access: role });
    const login = await anonymous.access.login({ username: "tester", password: given.password });
    const user = plane.as(login.token);
    await user.access.changePassword({ oldPassword: given.password, newPassword: given.next });
    const key = await withKey(plane, { access: role });

    const { joinString } = await fleet.provisionHost({ name: "mini" });
    const { token } = parseJoinString("join", joinString);
    const host = await ScriptedHost.join(plane, { token });
    const listed = await enroll(anonymous, { token: given.listed });
    await new ScriptedHost(plane, "rack", given.fixed).start();
    await submit(key, { secrets: { PIN: given.pin } });
    await host.work();
    await fleet.transferHost({ host: host.id, site: await newSite(plane, "lab") });
    const rotated = await rotate(plane, host);
    await fleet.unpairHost({ host: host.id });
    await access.revokeApiKey({ key: key.id });

    const errors = await Promise.all(
      [
        anonymous.access.login({ username: given.next, password: given.password }),
        enroll(anonymous, { token }),
        enroll(anonymous, { token: joinString }),
        host.heartbeat(),
        plane.as(host.secret).enrollment.getEnrollment({}),
        plane.as(token).access.getCaller({}),
        key.access.getCaller({}),
        // Each of these gives a secret where an id goes.
        access.revokeApiKey({ key: key.token }),
        fleet.getHost({ host: host.secret }),
        fleet.getHost({ host: joinString }),
        fleet.revokeEnrollmentToken({ tokenId: given.listed }),
      ].map(async (call) => (await refusal(call)).message),
    );

    const places: Record<string, string> = {
      errors: errors.join("\n"),
      logs: plane.logLines.join("\n"),
      replies: textOf(await events.listEvents({ limit: 1000 })),
    };
    const tables = await plane.sql.raw(tableNames[dialect]);
    for (const { name } of tables.rows ?? tables) {
      places[name] = (await plane.sql(name)).flatMap(Object.values).map(String).join("\n");
    }
    const everything = { recursive: true, withFileTypes: true } as const;
    for (const entry of await readdir(plane.settings.dataDir, everything)) {
      if (entry.isFile())
        places[entry.name] = await readFile(join(entry.parentPath, entry.name), "latin1");
    }
    // The scan reads bytes too: this is in a stored reply.
    expect(places["idempotency_keys"]).toContain(host.id);

    const { pin, ...credentials } = given;
    const made = [login.token, key.token, token, host.secret, rotated, listed.secret];
    for (const secret of [...Object.values(credentials), ...made, joinString.slice(0, 150)]) {
      expect(
        Object.keys(places).filter((place) => present(places[place]).includes(secret)),
      ).toEqual([]);
    }
    // A flow's secret is stored until its task ends, so SQLite's journal may still hold it.
    const holders = Object.keys(places).filter((place) => present(places[place]).includes(pin));
    expect(holders.filter((place) => !place.endsWith("-wal"))).toEqual([]);
  });
});
