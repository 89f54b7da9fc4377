import { listenersOf, listeningPorts, portsSeenInside } from "../../checks/listening.ts";
import { converse } from "../../checks/tcp/converse.ts";
import { readMysql } from "../../checks/tcp/mysql.ts";
import { PROTOCOLS } from "../../checks/tcp/tcp.ts";
import type { Inventory } from "../../docker/inventory.ts";
import { networkOwnerOf, sharesNetworkOf } from "../../incident/selection.ts";
import type { ProtocolName } from "../../model/check.ts";
import { type Container, HOST_NETWORK, type Snapshot } from "../../model/container.ts";
import { isEngineTrouble } from "../../model/error.ts";
import { SECOND } from "../../model/time.ts";
import type { Group } from "./groups.ts";
import { isReserved, likelyProtocols, type Program } from "./programs.ts";
import { Site } from "./site.ts";

/** All ports are asked side by side, so this bounds the whole survey. */
const SURVEY_MS = 2 * SECOND;
const GREETING_MS = 250;
/** A busy engine is slow to start a command, and giving up would take a server for a worker. */
const COMMAND_MS = 15 * SECOND;
/** A connection costs far less than a command in the container, so these come first. */
const USUAL_PORTS = [80, 3000, 4000, 5000, 8000, 8080];
const MOST_PORTS = 8;
const TLS_PORTS = [443, 8443];
const LOCAL_URL = /(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1\])(?::([^\s/]+))?(\/[\w./-]*)(?![\w./?$%-])/;

export interface Port {
  port: number;
  /** Where the host reaches it, as `127.0.0.1:8080`, if that number outlasts a restart. */
  published?: string;
  /** It took a connection. */
  isOpen: boolean;
  speaks?: ProtocolName;
  site?: Site;
}

/** A group, and what its newest container was found to do. */
export interface Survey extends Group {
  program: Program;
  ports: Port[];
  /** The path that its Docker healthcheck asks for. */
  ownPath?: string;
  /** Why heal cannot reach its own address. */
  unreachable?: string;
}

export async function survey(
  group: Group,
  { listed, inspected }: Snapshot,
  inventory: Pick<Inventory, "recipe" | "reach" | "exec" | "logLines">,
): Promise<Survey> {
  const { container } = group;
  const { config } = await inventory.recipe(container.id, listed);
  const wordsOf = (...parts: unknown[]): string => parts.flat().join(" ").trim();
  const program = { image: container.imageName, command: wordsOf(config.Entrypoint, config.Cmd) };
  if (container.status !== "running") return { ...group, program, ports: [] };

  const healthcheck = wordsOf((config.Healthcheck as { Test?: string[] } | undefined)?.Test);
  const [, ownPort, ownPath] = LOCAL_URL.exec(healthcheck) ?? [];
  const publisher = inspected.get(networkOwnerOf(container, listed)?.id ?? "") ?? container;
  const reach = await inventory.reach(container);
  const examine = async (port: number): Promise<Port> => {
    const outside = publishedAt(publisher, port);
    const addresses = "ips" in reach ? reach.ips.map((ip) => ({ ip, port })) : outside ? [outside] : [];
    const published = outside && `${outside.ip}:${outside.port}`;
    const untilMs = performance.now() + SURVEY_MS;
    // A server may listen on only one of its container's addresses.
    for (const address of addresses) {
      const found = await identify(address, port, { program, ownPath }, untilMs);
      if (found) return { port, published, isOpen: true, ...found };
    }
    return { port, published, isOpen: false };
  };
  const examineAll = (numbers: number[]): Promise<Port[]> =>
    Promise.all(numbers.slice(0, MOST_PORTS).map(examine));

  const known = await listeningPorts(container);
  const ports = await examineAll(known);
  // Where heal cannot see the container's process, those were only the ports that it declares.
  const searches: (() => Promise<number[]>)[] = listenersOf(container)
    ? []
    : [async () => (Number(ownPort) ? [Number(ownPort)] : [])];
  if (searches.length > 0 && hasOwnNetwork(container, listed)) {
    searches.push(
      async () => USUAL_PORTS,
      () => portsSeenInside(container, inventory, COMMAND_MS).catch(noneIfRefused),
    );
  }
  for (const search of searches) {
    if (ports.some(({ isOpen }) => isOpen)) break;
    const more = await examineAll((await search()).filter((port) => !known.includes(port)));
    ports.push(...more.filter(({ isOpen }) => isOpen));
  }
  return { ...group, program, ownPath, ports, unreachable: "problem" in reach ? reach.problem : undefined };
}

/** Otherwise a port at its address may be another's. */
function hasOwnNetwork(container: Container, listed: Snapshot["listed"]): boolean {
  return (
    container.networkOwner === undefined &&
    !container.addresses.some(({ network }) => network === HOST_NETWORK) &&
    !listed.some((other) => sharesNetworkOf(other, container))
  );
}

/** A socket proxy may forbid commands, and a container may have ended meanwhile. */
function noneIfRefused(error: unknown): [] {
  if (!isEngineTrouble(error)) throw error;
  return [];
}

/** Sends the likeliest protocol first, since a server logs each wrong one. Unset where no connection came about. */
async function identify(
  address: { ip: string; port: number },
  port: number,
  { program, ownPath }: Pick<Survey, "program" | "ownPath">,
  untilMs: number,
): Promise<Pick<Port, "speaks" | "site"> | undefined> {
  const timeLeft = (mostMs: number): number => Math.max(Math.min(untilMs - performance.now(), mostMs), 1);
  const firstSpoken = async (names: ProtocolName[], mostMs: number): Promise<ProtocolName | undefined> => {
    for (const name of names) {
      const key = `init ${address.ip} ${address.port}`;
      const server = { ...address, key, timeoutMs: timeLeft(mostMs), routine: false, nowMs: Date.now() };
      const { verdict } = await PROTOCOLS[name].probe(server);
      if (verdict === "pass" || verdict === "starting") return name;
    }
    return undefined;
  };
  const likely = likelyProtocols(port, program);
  if (isReserved(port)) {
    const speaks = await firstSpoken(likely, SURVEY_MS);
    return speaks && { speaks };
  }

  // MySQL speaks first, so its dialogue also finds any other server that greets, and sends that one nothing.
  const greeting = await converse({ ...address, timeoutMs: GREETING_MS }, { read: readMysql });
  if (greeting.stage === "connect") return undefined;
  if (greeting.verdict !== "fail") return greeting.verdict === "pass" ? { speaks: "mysql" } : {};
  const speaks = await firstSpoken(likely, 2 * GREETING_MS);
  if (speaks) return { speaks };

  for (const secure of [TLS_PORTS.includes(port), !TLS_PORTS.includes(port)]) {
    const site = new Site(address.ip, address.port, secure);
    await site.explore(ownPath, untilMs);
    if (site.answers.size > 0) return { site };
    if (site.timedOut) return {};
  }
  return { speaks: await firstSpoken(["postgres", "redis"], SECOND) };
}

function publishedAt(
  { ports, addresses }: Container,
  port: number,
): { ip: string; port: number } | undefined {
  if (addresses.some(({ network }) => network === HOST_NETWORK)) return { ip: "127.0.0.1", port };
  const binding = ports.find(
    ({ containerPort, protocol, fixed, hostIp }) =>
      containerPort === port && protocol === "tcp" && fixed && !hostIp.includes(":"),
  );
  return binding && { ip: binding.hostIp.replace(/^(0\.0\.0\.0)?$/, "127.0.0.1"), port: binding.hostPort };
}
