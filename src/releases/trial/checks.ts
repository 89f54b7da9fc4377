import type { DirectCheck } from "../../model/check.ts";
import type { Container } from "../../model/container.ts";
import { labelChecks } from "../../model/label-values.ts";
import type { PageCheck } from "../../model/page.ts";
import type { HttpCheck, Service } from "../../model/policy.ts";
import type { NextRelease } from "./obstacles.ts";

type Routing = Pick<NextRelease, "labels" | "variables" | "ports">;

const TRAEFIK_PORT = /^traefik\.http\.services\..*\.loadbalancer\.server\.port$/i;
const HTTPS_PORTS = [443, 8443];

/**
 * The port of the live container that serves a URL, among those that pass its check, and the port that the next
 * release is to serve it on.
 */
export function portsFor(
  { url, address }: Pick<HttpCheck, "url" | "address">,
  passing: number[],
  live: Pick<Container, "ports" | "labels" | "exposedPorts">,
  next: Routing,
): { live: number; next: number } | undefined {
  const { port, protocol } = new URL(url);
  const asked = address?.port ?? Number(port || (protocol === "https:" ? 443 : 80));
  const own = live.ports.find(({ hostPort, protocol }) => hostPort === asked && protocol === "tcp");
  if (own) {
    const target = next.ports?.find(({ published }) => published === `${asked}`)?.target;
    const { containerPort } = own;
    return passing.includes(containerPort)
      ? { live: containerPort, next: target ?? containerPort }
      : undefined;
  }
  const [routed, routedNext] = [traefikPorts(live.labels), traefikPorts(next.labels)];
  const found = [...routed, ...live.exposedPorts, ...passing].find((each) => passing.includes(each));
  if (found === undefined) return undefined;
  const isMoved = routedNext.length === 1 && routed.length <= 1;
  const named = isMoved ? routedNext[0] : Number(next.variables.VIRTUAL_PORT);
  return { live: found, next: named || found };
}

export function traefikPorts(labels: Record<string, string>): number[] {
  return Object.entries(labels).flatMap(([key, value]) => (TRAEFIK_PORT.test(key) ? [Number(value)] : []));
}

/** The HTTP checks by port that a container with these labels gets. */
export function portChecks(
  { direct }: Pick<Service, "direct">,
  labels: Record<string, string>,
): DirectCheck[] {
  return [...direct.filter(({ labelled }) => !labelled), ...labelChecks(labels).checks]
    .filter(({ kind }) => kind === "http")
    .map((check) => ({ ...check, labelled: false }));
}

/** A page as its proxy would ask a container for it. The browser keeps the URL's host, which the site may check. */
export function pageAt(check: PageCheck, ip: string, port: number): PageCheck {
  const url = new URL(check.url);
  if (url.protocol !== "https:" || HTTPS_PORTS.includes(port)) return { ...check, address: { ip, port } };
  url.protocol = "http:";
  const headers = { "x-forwarded-proto": "https", ...check.headers };
  return { ...check, url: url.href, headers, address: { ip, port } };
}
