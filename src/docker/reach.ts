import { hostname, networkInterfaces } from "node:os";
import { type Address, type Container, HOST_NETWORK } from "../model/container.ts";
import { hasCode } from "../model/error.ts";
import { listed } from "../model/text.ts";
import { MINUTE, SECOND } from "../model/time.ts";
import { toAddresses } from "./addresses.ts";
import { type Connection, unless } from "./connection.ts";
import { ownContainerIds } from "./own-container.ts";

/** The addresses of a container that heal can connect to, or why there is none. */
export type Reach = { ips: string[] } | { problem: string; cure: string };

/** Where heal runs, seen from the engine's networks. */
export interface Position {
  /** `elsewhere` is another machine or a virtual one, as with Docker Desktop. */
  engine: "here" | "rootless" | "elsewhere";
  /** The networks of heal's own container, if it runs in one of this engine's. */
  joined?: string[];
  interfaces: { name: string; ip: string }[];
}

const KEEP_MS = MINUTE;
/** A network that is not known may be new, so a miss looks again much sooner. */
const KEEP_AFTER_MISS_MS = 2 * SECOND;

/**
 * Private addresses repeat from engine to engine, so trying one proves nothing: a stranger might answer.
 * An address counts only where heal is known to be on its network.
 */
export function reachOf({ addresses }: Pick<Container, "addresses">, position: Position): Reach {
  const ips = addresses
    .filter((address) => isOnNetwork(address, position))
    .flatMap(({ network, ip }) => (network === HOST_NETWORK ? [ip, "::1"] : [ip]));
  if (ips.length > 0) return { ips };
  const otherChecks = "check it by a `url` or with `exec`.";
  const names = listed(addresses.map(({ network }) => network));
  if (addresses.length === 0)
    return { problem: "it has no network address", cure: "Give it a network, or check it with `exec`." };
  if (position.joined && !position.joined.includes(HOST_NETWORK)) {
    return {
      problem: `heal's own container is not on its network (${names})`,
      cure: `Add heal to that network, run heal with \`network_mode: host\`, or ${otherChecks}`,
    };
  }
  const problem = {
    rootless: "a rootless engine keeps its networks out of the host's reach",
    elsewhere: "the engine runs on another machine, or in a virtual one",
    here: `this host has no interface on its network (${names})`,
  }[position.engine];
  return { problem, cure: `Run heal in a container on the same network, or ${otherChecks}` };
}

function isOnNetwork({ networkId, gateway }: Address, { engine, joined, interfaces }: Position): boolean {
  if (joined?.includes(networkId)) return true;
  // Docker names a bridge after its network. An internal network has one too, but names no gateway.
  if (interfaces.some(({ name }) => name === `br-${networkId.slice(0, 12)}`)) return true;
  const onHost = joined ? joined.includes(HOST_NETWORK) : engine === "here";
  return onHost && (networkId === HOST_NETWORK || interfaces.some(({ ip }) => ip === gateway));
}

/** Remembers heal's position, since every direct check asks. */
export class ReachFinder {
  private known?: { atMs: number; position: Promise<Position> };

  constructor(private readonly connection: Connection) {}

  async reach(container: Container): Promise<Reach> {
    const reach = reachOf(container, await this.position(KEEP_MS));
    return "ips" in reach ? reach : reachOf(container, await this.position(KEEP_AFTER_MISS_MS));
  }

  private position(keepMs: number): Promise<Position> {
    const atMs = performance.now();
    if (this.known && atMs - this.known.atMs < keepMs) return this.known.position;
    const position = this.look();
    this.known = { atMs, position };
    position.catch(() => {
      this.known = undefined;
    });
    return position;
  }

  private async look(): Promise<Position> {
    const [engine, joined] = await Promise.all([this.engine(), this.networksOf(ownContainerIds()[0])]);
    const interfaces = Object.entries(networkInterfaces()).flatMap(([name, addresses = []]) =>
      addresses.map(({ address }) => ({ name, ip: address })),
    );
    return { engine, joined, interfaces };
  }

  private async engine(): Promise<Position["engine"]> {
    try {
      const call = { what: "read its settings", needs: "INFO=1" };
      const info = await this.connection.call(call, ({ docker }) => docker.info());
      if (info.SecurityOptions?.includes("name=rootless")) return "rootless";
      return info.Name === hostname() ? "here" : "elsewhere";
    } catch (error) {
      if (!hasCode(error, "engine-forbidden")) throw error;
      // A socket proxy keeps the settings to itself, so its own place has to speak for the engine's.
      const { endpoint } = this.connection;
      return "socketPath" in endpoint || /^(localhost$|127\.|::1$)/.test(endpoint.host)
        ? "here"
        : "elsewhere";
    }
  }

  private async networksOf(id: string | undefined): Promise<string[] | undefined> {
    if (!id) return undefined;
    const call = { what: "inspect a container", needs: "CONTAINERS=1" };
    const reply = await unless(
      404,
      this.connection.call(call, ({ docker }) => docker.getContainer(id).inspect()),
    );
    if (!reply) return undefined;
    const mode = reply.HostConfig.NetworkMode;
    if (mode?.startsWith("container:")) return this.networksOf(mode.slice("container:".length));
    return toAddresses(mode, reply.NetworkSettings.Networks).map(({ networkId }) => networkId);
  }
}
