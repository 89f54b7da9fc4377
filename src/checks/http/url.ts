import type { ProbeResult } from "../../model/diagnosis.ts";
import type { HttpCheck } from "../../model/policy.ts";
import type { Scrub } from "../../model/secrets.ts";
import type { CheckTools } from "../check.ts";
import { ownHeaders } from "../headers.ts";
import { resultOf } from "../result.ts";
import { fetchAndJudge, type Journey, siteOf } from "./follow.ts";
import type { Hop } from "./request.ts";

/** Requests a URL as a visitor would. */
export function probeHttp(
  check: HttpCheck,
  scrub: Scrub,
  clock: CheckTools["clock"] = { nowMs: Date.now },
  judge?: Journey["judge"],
): Promise<ProbeResult> {
  return resultOf({ kind: "url" }, { scrub, clock }, async () => {
    const first = new URL(check.url);
    const route = (url: URL): Hop | string => routeOf(check, first, url);
    const { url, ...finding } = await fetchAndJudge({ check, route, judge }, first);
    const hop = url.href === first.href ? "" : ` (redirected to ${url.origin})`;
    const detail = `GET ${first.origin}${first.pathname}${hop} ${finding.detail}`;
    return { ...finding, detail, port: check.address?.port ?? portOf(url) };
  });
}

function routeOf(check: HttpCheck, first: URL, url: URL): Hop | string {
  const own = ownHeaders(check);
  const isOwnSite = siteOf(url) === siteOf(first) || siteOf(url) === siteOf(namedUrl(first, own));
  if (!isOwnSite && !allows(check.redirects, url.hostname))
    return "another host's answer says nothing of this service. To follow it, list that host in `redirects`";

  // The headers, which may hold a token, are for the checked host alone.
  const sameHost = url.hostname === first.hostname;
  const sameOrigin = url.origin === first.origin;
  const trusted = sameOrigin || (sameHost && url.protocol === "https:" && !url.port);
  const address = siteOf(url) === siteOf(first) ? check.address : undefined;
  const name = bareHost(trusted ? namedUrl(url, own) : url);
  return {
    host: address?.ip ?? bareHost(url),
    port: (portOf(url) === portOf(first) && address?.port) || portOf(url),
    path: url.pathname + url.search,
    headers: { host: url.host, ...(trusted && own) },
    tls: url.protocol === "https:" ? { ...(isOwnSite && check.tls), name } : undefined,
  };
}

function allows(redirects: HttpCheck["redirects"], hostname: string): boolean {
  if (!Array.isArray(redirects)) return redirects === true;
  return redirects.some((host) =>
    host.startsWith("*.") ? hostname.endsWith(host.slice(1)) : host === hostname,
  );
}

/** The URL as the server sees it, where a Host header gives it another name. */
export function namedUrl(url: URL, headers: Record<string, string>): URL {
  return (headers.host && URL.parse(`${url.protocol}//${headers.host}`)) || url;
}

export function bareHost({ hostname }: URL): string {
  return hostname.replace(/^\[|\]$/g, "");
}

export function portOf({ port, protocol }: URL): number {
  return Number(port) || (protocol === "https:" ? 443 : 80);
}
