import { REQUEST_WITHOUT_HOST } from "../../checks/http/front.ts";
import { CHECK_TIMEOUT_MS, type PortCheck, type TcpCheck } from "../../model/check.ts";
import type { HttpCheck } from "../../model/policy.ts";
import { mayForward, type Placed, type Route } from "./routes.ts";
import { harmlessPaths, isSuccess } from "./site.ts";
import type { Port } from "./survey.ts";

/** A service as `heal init` proposes it. */
export interface Draft {
  service: Placed;
  urls: HttpCheck[];
  direct: (PortCheck | TcpCheck)[];
  /** The proxy that its URL goes through. */
  behind?: string;
  /** The services whose URLs go through it. */
  fronts: string[];
  /** A URL at which a browser would get a page from it. */
  page?: string;
}

/** Chooses a service's checks from what was found. Each is yet to be tried. */
export function draftOf(service: Placed, services: Placed[], routes: Route[]): Draft {
  const published = routes.filter(({ port }) => port.published);
  const inbound = published.filter(({ upstream }) => upstream === service.name);
  const [route] = inbound;
  const fronts = [
    ...new Set(published.filter(({ proxy }) => proxy === service.name).map(({ upstream }) => upstream)),
  ];
  const draft: Draft = { service, urls: [], direct: [], behind: route?.proxy, fronts };
  if (service.role === "job" || service.role === "job or worker") return draft;

  for (const { port, speaks } of service.ports)
    if (speaks) draft.direct.push({ kind: "tcp", port, speaks, timeoutMs: CHECK_TIMEOUT_MS });
  if (route) draft.urls.push(urlCheck(route.port, route.path));
  draft.page = pageAt(inbound.find(({ path }) => path === "/")?.port);
  if (fronts.length > 0) return draft;

  // What a proxy passes on would fail with its upstream, and have the wrong container restarted.
  const forwards = routes.some(({ proxy }) => proxy === service.name);
  const mayPassOn =
    forwards ||
    (service.role === "proxy" &&
      services.some((back) => mayForward(service, back) || needsApplication(service, back)));
  const own = ownRequest(service, (port, path) =>
    mayPassOn ? !forwards && port.site?.answers.get(path)?.isStatic === true : true,
  );
  if (!own) {
    const plain = service.ports.find(({ site }) => site && !site.secure);
    if (plain && service.role === "proxy")
      draft.direct.push({
        kind: "tcp",
        port: plain.port,
        send: REQUEST_WITHOUT_HOST,
        expect: "HTTP/1.1 400",
        timeoutMs: CHECK_TIMEOUT_MS,
      });
    return draft;
  }
  const { port, path, status } = own;
  // A published port shows what a visitor gets, but of one replica only.
  const byUrl = port.published && !route && (service.containers.length === 1 || service.unreachable);
  if (byUrl) draft.urls.push({ ...urlCheck(port, path), status });
  else draft.direct.push({ kind: "http", port: port.port, path, status, ...settingsFor(port) });
  draft.page ??= pageAt(port);
  return draft;
}

function needsApplication({ dependsOn }: Placed, { name, role }: Placed): boolean {
  return dependsOn.includes(name) && role !== "store" && role !== "job";
}

/** The best request that the service answers itself: to a published port first, since others may be for metrics. */
function ownRequest(
  { ports, ownPath }: Placed,
  isOwn: (port: Port, path: string) => boolean,
): { port: Port; path: string; status?: number[] } | undefined {
  const ordered = [...ports].sort((a, b) => Number(!a.published) - Number(!b.published));
  const passing = ordered.flatMap((port) =>
    harmlessPaths(port.site?.answers ?? new Map(), ownPath).map((path) => ({ port, path })),
  );
  // An API with no front page still shows life by saying so, and may get one later.
  const refusing = ordered.flatMap((port) => {
    const root = port.site?.answers.get("/");
    return root?.status === 404 && !root.setsCookie ? [{ port, path: "/", status: [200, 404] }] : [];
  });
  const trusted = passing.filter(({ path }) => path === ownPath);
  return [...trusted, ...passing, ...refusing].find(({ port, path }) => isOwn(port, path));
}

function urlCheck(port: Port, path: string): HttpCheck {
  return { url: urlOf(port, path), ...settingsFor(port) };
}

/** A certificate is for a name, which a bare address does not have. */
function settingsFor({ site }: Port): Pick<HttpCheck, "headers" | "timeoutMs" | "tls"> {
  return { headers: {}, timeoutMs: CHECK_TIMEOUT_MS, tls: site?.secure ? { verify: false } : undefined };
}

function urlOf({ site, published }: Port, path: string): string {
  return `${site?.secure ? "https" : "http"}://${published}${path}`;
}

function pageAt(port: Port | undefined): string | undefined {
  const root = port?.site?.answers.get("/");
  return port?.published && !port.site?.secure && root?.isHtml && isSuccess(root)
    ? urlOf(port, "/")
    : undefined;
}
