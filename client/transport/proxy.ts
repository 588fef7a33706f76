import { unescape } from "node:querystring";
import { getProxyForUrl } from "proxy-from-env";
import { isLoopback } from "../../core/address.js";
import { invalid } from "../../core/error.js";

export interface Proxy {
  /** As `host:port`. */
  address: string;
  /** As `user:password`. */
  credentials: string | undefined;
}

/** The proxy that `HTTPS_PROXY`, `NO_PROXY` and their kin, in either case, give for a server. */
export function proxyFor(server: URL): Proxy | undefined {
  if (isLoopback(server.hostname)) return undefined;
  const written = getProxyForUrl(server.href);
  if (!written) return undefined;
  // The library gives a bare host:port the server's scheme, where curl takes it for http.
  const isBare = !Object.values(process.env).includes(written);
  const url = URL.parse(isBare ? written.replace(/^https:/, "http:") : written);
  if (url?.protocol !== "http:") {
    // The value is not quoted, as it may hold a password.
    throw invalid(
      `${server.protocol.slice(0, -1).toUpperCase()}_PROXY or ALL_PROXY`,
      `must be an http:// proxy that takes CONNECT; correct it, or add ${server.hostname} to NO_PROXY`,
    );
  }
  return {
    address: `${url.hostname}:${url.port || 80}`,
    credentials: url.username ? unescape(`${url.username}:${url.password}`) : undefined,
  };
}
