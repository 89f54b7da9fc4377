import type { PortCheck } from "../../model/check.ts";
import type { Container } from "../../model/container.ts";
import type { HttpCheck } from "../../model/policy.ts";
import type { CheckTools, Finding } from "../check.ts";
import { ownHeaders } from "../headers.ts";
import { atOwnAddress } from "../own-address.ts";
import { fetchAndJudge } from "./follow.ts";
import type { Hop } from "./request.ts";
import { bareHost, namedUrl } from "./url.ts";

const HTTPS_PORTS = [443, 8443];

/** The host is `localhost`, as in a Docker healthcheck: applications that check the name allow that one. */
export function probePort(check: PortCheck, container: Container, tools: CheckTools): Promise<Finding> {
  const url = `${check.tls ? "https" : "http"}://localhost:${check.port}${check.path}`;
  return requestDirectly({ ...check, url }, container, check.port, tools);
}

/** No request leaves the container's address, whatever its redirects say. */
export async function requestDirectly(
  check: HttpCheck,
  container: Container,
  port: number,
  tools: CheckTools,
): Promise<Finding> {
  const first = new URL(check.url);
  const finding = await atOwnAddress(container, port, tools, async (ip) => {
    const attempt = (secure: boolean): Promise<Finding> =>
      fetchAndJudge({ check, route: (url) => routeOf(check, first, url, { ip, port, secure }) }, first);
    if (check.tls) return attempt(true);
    const secure = HTTPS_PORTS.includes(port);
    const found = await attempt(secure);
    if (!mayBeWrongScheme(found)) return found;
    const other = await attempt(!secure);
    return other.status === undefined ? found : other;
  });
  return {
    ...finding,
    port,
    detail: `GET ${first.pathname} on port ${port} of ${container.name} ${finding.detail}`,
  };
}

/** A server that wants TLS hangs up on plain HTTP, or answers 400. */
function mayBeWrongScheme({ verdict, stage, status = 400, timedOut }: Finding): boolean {
  return verdict !== "pass" && stage !== "connect" && !timedOut && status === 400;
}

function routeOf(
  check: HttpCheck,
  first: URL,
  url: URL,
  { ip, port, secure }: { ip: string; port: number; secure: boolean },
): Hop | string {
  const own = ownHeaders(check);
  const named = namedUrl(first, own);
  const isHere = [first.hostname, named.hostname, ip].includes(url.hostname);
  const isUpgrade = url.protocol === "https:" && first.protocol === "http:" && !secure;
  if (!isHere || isUpgrade)
    return `its redirect to ${url.origin} leaves the container. Check a path that does not redirect, or expect that \`status\``;
  // An application behind a proxy learns from this header that the visitor already uses HTTPS.
  const forwarded = first.protocol === "https:" && !secure && { "x-forwarded-proto": "https" };
  return {
    host: ip,
    port,
    path: url.pathname + url.search,
    headers: { host: first.host, ...forwarded, ...own },
    // No public authority vouches for a container's address, so only a given one is checked.
    tls: secure ? { verify: check.tls?.ca !== undefined, ...check.tls, name: bareHost(named) } : undefined,
  };
}
