import { isIPv6 } from "node:net";
import type { PageCheck } from "../../model/page.ts";

/** Chromium's `--host-resolver-rules` for a page's `address`. The first rule that matches decides. */
export function hostRules(checks: PageCheck[]): string[] {
  const rules = checks.flatMap(({ url, address }) => {
    if (!address) return [];
    const { hostname, port, protocol } = new URL(url);
    const ip = isIPv6(address.ip) ? `[${address.ip}]` : address.ip;
    const ownPort = port || (protocol === "https:" ? 443 : 80);
    return [`MAP ${hostname}:${ownPort} ${ip}:${address.port ?? ownPort}`, `MAP ${hostname} ${ip}`];
  });
  return [...new Set(rules)];
}

/** The rules hold for a whole browser, so pages that send one host to different places cannot share one. */
export function byBrowser<Page extends { check: PageCheck }>(pages: Page[]): Page[][] {
  const groups: Page[][] = [];
  for (const page of pages) {
    const group = groups.find((others) => others.every(({ check }) => agree(check, page.check)));
    if (group) group.push(page);
    else groups.push([page]);
  }
  return groups;
}

function agree(a: PageCheck, b: PageCheck): boolean {
  return new URL(a.url).hostname !== new URL(b.url).hostname || `${hostRules([a])}` === `${hostRules([b])}`;
}

/** The page's own origin, or its upgrade to HTTPS. */
export function isOwnOrigin(url: string, page: URL): boolean {
  if (!URL.canParse(url)) return false;
  const origin = new URL(url).origin.replace(/^ws/, "http");
  return origin === page.origin || origin === `https://${page.hostname}`;
}

export function isWebUrl(url: string): boolean {
  return /^https?:/.test(url) && URL.canParse(url);
}

export function isAtHome(url: string, homes: string[]): boolean {
  return homes.some((home) => isOwnOrigin(url, new URL(home)));
}

export function withoutWww(host: string): string {
  return host.replace(/^www\./, "");
}

/** Another port of the page's host, a name under it or beside it, or the visitor's own machine. */
export function isNearHome(url: string, homes: string[]): boolean {
  const { hostname } = new URL(url);
  return (
    hostname === "localhost" ||
    homes.some((home) => {
      const site = withoutWww(new URL(home).hostname);
      // Only a label of four letters or more is taken for a company's: `co` in `shop.co.uk` is none.
      const parent = /^[^.]+\.([^.]{4,}\..*[a-z])$/.exec(site)?.[1] ?? site;
      return hostname === parent || hostname.endsWith(`.${parent}`);
    })
  );
}

/** A request as a message names it. */
export function nameOf(url: string, homes: string[]): string {
  return isAtHome(url, homes) ? new URL(url).pathname : shownUrl(url);
}

/** Without the password and the query, which may hold a token. */
export function shownUrl(url: string): string {
  if (!URL.canParse(url)) return "(invalid URL)";
  const { origin, pathname } = new URL(url);
  return `${origin}${pathname}`;
}
