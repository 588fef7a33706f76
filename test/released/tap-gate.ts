import { once } from "node:events";
import { createServer, request } from "node:http";
import type { AddressInfo } from "node:net";
import { onTestFinished } from "vitest";

/** A proxy before a phone in another process, which can keep a task waiting at its next tap. */
export async function startTapGate(phoneUrl: string) {
  let atTap: ((pass: () => void) => void) | undefined;
  const server = createServer((incoming, reply) => {
    const { method, headers, url = "" } = incoming;
    const pass = () => {
      const outgoing = request(phoneUrl + url, { method, headers }, (answer) =>
        answer.pipe(reply.writeHead(answer.statusCode ?? 502, answer.headers)),
      );
      incoming.pipe(outgoing.on("error", () => reply.destroy()));
    };
    if (!atTap || !url.endsWith("/actions")) return pass();
    atTap(pass);
    atTap = undefined;
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());

  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    /** Resolves at the next tap, with the function that lets it through. */
    holdTap: () => new Promise<() => void>((resolve) => (atTap = resolve)),
  };
}
