import { expect, test } from "vitest";
import { Role } from "../../gen/tapfleet/v1/access_service_pb.js";
import { newSite } from "../access/rig.js";
import { onChosenDatabase } from "../support/databases.js";
import { openSession, send, startFleet } from "./rig.js";

onChosenDatabase((dialect) => {
  test.each(["site", "tenant"])(
    "a user who loses the phone's %s can do no more with their session",
    async (lost) => {
      const { plane } = await startFleet(1, dialect);
      const { access } = plane.admin;
      const tenant = lost === "site" ? "default" : "acme";
      await access.createTenant({ name: "acme" });
      const sites = [await newSite(plane, "annex", tenant)];
      const password = "correct horse battery";
      await access.createUser({
        name: "ada",
        tenant,
        password,
        access: { role: Role.PLATFORM_ADMIN },
      });
      const { token } = await access.login({ username: "ada", tenant, password });
      const udid = (await plane.admin.fleet.listDevices({})).devices[0]?.id;
      const session = await openSession(plane, { "tapfleet:token": token, "appium:udid": udid });
      const sessionId = session.capabilities["tapfleet:session"].id;
      const { url } = await plane.as(token).sessions.createWdaUrl({ sessionId });
      const stored = () => plane.sql("sessions").pluck("endpoint_state");
      const before = await stored();

      const left =
        lost === "site" ? { role: Role.SITE_OPERATOR, sites } : { role: Role.TENANT_ADMIN };
      await access.updateUser({ user: "ada", access: left });

      const refused = { value: { message: expect.stringContaining(sessionId) } };
      expect.soft(await session.get("/window/rect")).toMatchObject(refused);
      expect.soft(await send("GET", `${url}/status`)).toMatchObject(refused);
      expect.soft(await session.post("/timeouts", { implicit: 5 })).toMatchObject(refused);
      expect(await stored()).toEqual(before);
    },
  );
});
