import { HOST_NETWORK } from "../../model/container.ts";
import { SECOND } from "../../model/time.ts";
import type { Role } from "./roles.ts";
import { harmlessPaths, type Site } from "./site.ts";
import type { Port, Survey } from "./survey.ts";

const ASKING_MS = SECOND;

export type Placed = Survey & { role: Role };

/** A request to one service's port that another service answers. */
export interface Route {
  proxy: string;
  port: Port;
  upstream: string;
  path: string;
}

interface Match extends Route {
  /** How much speaks for it. */
  weight: number;
}

/** Finds who answers through each proxy, by asking the proxy for what the others answer directly. */
export async function findRoutes(services: Placed[]): Promise<Route[]> {
  const untilMs = performance.now() + ASKING_MS;
  const routes = services.flatMap((front) =>
    front.ports.map(async (port) => {
      const { site } = port;
      if (!site || front.role === "store") return [];
      const candidates = services.filter((back) => mayForward(front, back));
      const matches = await Promise.all(candidates.map((back) => matchOf(front, port, site, back, untilMs)));
      const found = unrivalled(matches.flat());
      return found.length > 0 ? found : gatewayRoute(front, port, site, candidates);
    }),
  );
  return (await Promise.all(routes)).flat();
}

/** Whether `front` could be passing requests on to `back`. */
export function mayForward(front: Placed, back: Placed): boolean {
  if (front === back || !["server", "proxy"].includes(back.role)) return false;
  if (namesHost(front, back)) return true;
  // Two services of one image give the same answers, and neither is a proxy for that.
  if (front.dependsOn.includes(back.name)) return front.container.imageId !== back.container.imageId;
  return front.role === "proxy" && back.role === "server" && sharesNetwork(front, back);
}

async function matchOf(
  front: Placed,
  port: Port,
  site: Site,
  back: Placed,
  untilMs: number,
): Promise<Match[]> {
  const matches = back.ports.map(async ({ site: own }): Promise<Match[]> => {
    if (!own) return [];
    // What another proxy merely passes on belongs to the service behind both.
    const paths = harmlessPaths(own.answers, back.ownPath).filter(
      (path) => back.role !== "proxy" || own.answers.get(path)?.isStatic,
    );
    await Promise.all(paths.map((path) => site.ask(path, untilMs)));
    const isSame = (path: string): boolean =>
      site.answers.get(path)?.fingerprint === own.answers.get(path)?.fingerprint;
    // Many applications answer /health alike, so one that is not known as a proxy must agree on every path.
    const compared = [...own.answers.keys()].filter((path) => site.answers.has(path));
    if (front.role !== "proxy" && !(compared.includes("/") && compared.every(isSame))) return [];
    const weight = compared.filter(isSame).length + (front.dependsOn.includes(back.name) ? 0.5 : 0);
    return paths
      .filter(isSame)
      .map((path) => ({ proxy: front.name, port, upstream: back.name, path, weight }));
  });
  return (await Promise.all(matches)).flat();
}

/** A path that two services could be answering is given to neither, unless more speaks for one. */
function unrivalled(matches: Match[]): Route[] {
  return matches.filter(
    ({ path, upstream, weight }) =>
      !matches.some((other) => other.path === path && other.upstream !== upstream && other.weight >= weight),
  );
}

/** A page that a proxy makes from its only dependency, which speaks no HTTP itself, as PHP-FPM does not. */
function gatewayRoute(front: Placed, port: Port, site: Site, candidates: Placed[]): Route[] {
  const [back, second] = candidates.filter(({ name }) => front.dependsOn.includes(name));
  const path = harmlessPaths(site.answers).find((each) => each === "/" && !site.answers.get(each)?.isStatic);
  if (front.role !== "proxy" || !back || second || !path || back.ports.some((each) => each.site)) return [];
  return [{ proxy: front.name, port, upstream: back.name, path }];
}

/** As in `socat TCP-LISTEN:80,fork TCP:app:8080`. */
function namesHost({ program }: Placed, { name, container, ports }: Placed): boolean {
  const words = program.command.split(/[^\w.-]+/);
  const hosts = [name.split("/").at(-1), container.name];
  return words.some(
    (word, index) => hosts.includes(word) && ports.some(({ port }) => String(port) === words[index + 1]),
  );
}

/** The default bridge does not count: unrelated containers share it, and it has no names. */
function sharesNetwork(front: Placed, back: Placed): boolean {
  return front.container.addresses.some(
    ({ network, networkId }) =>
      network === HOST_NETWORK ||
      (network !== "bridge" && back.container.addresses.some((other) => other.networkId === networkId)),
  );
}
