import { expect, test } from "vitest";
import { startHost } from "../support/agent.js";
import { briskTiming, startControlPlane } from "../support/control-plane.js";

test("a screenshot is not compressed a second time", async () => {
  const plane = await startControlPlane("sqlite", briskTiming);
  await startHost(plane, { count: 1 });
  const { session } = await plane.admin.sessions.acquireSession({});

  const reply = await fetch(`${plane.url}/tapfleet.v1.SessionService/ReadScreen`, {
    method: "POST",
    headers: {
      authorization: `Bearer ${plane.adminToken}`,
      "content-type": "application/json",
      "accept-encoding": "gzip",
    },
    body: JSON.stringify({ sessionId: session?.id, wanted: { screenshot: true } }),
  });

  // Connect leaves anything smaller as it is anyway.
  expect((await reply.text()).length).toBeGreaterThan(1024);
  expect([reply.status, reply.headers.get("content-encoding")]).toEqual([200, null]);
});
