import {
  type Address,
  type Container,
  type ContainerSummary,
  HOST_NETWORK,
  refersTo,
} from "../model/container.ts";

/** The list and an inspection describe a container's networks alike. */
interface Attachment {
  NetworkID?: string;
  EndpointID?: string;
  IPAddress?: string;
  Gateway?: string;
  GlobalIPv6Address?: string;
  IPv6Gateway?: string;
}

export function toAddresses(mode: string | undefined, networks?: Record<string, Attachment>): Address[] {
  if (mode === HOST_NETWORK) return [{ network: HOST_NETWORK, networkId: HOST_NETWORK, ip: "127.0.0.1" }];
  return Object.entries(networks ?? {}).flatMap(([network, each]) => {
    const [ip, gateway] = each.IPAddress
      ? [each.IPAddress, each.Gateway]
      : [each.GlobalIPv6Address, each.IPv6Gateway];
    return ip ? [{ network, networkId: each.NetworkID || network, ip, gateway: gateway || undefined }] : [];
  });
}

/** Modes in which the engine lists no network for a container. The last four are Podman's. */
const UNLISTED_MODE = /^(host|none|container:.*|ns:.*|private|pasta(:.*)?|slirp4netns(:.*)?)$/;

export function toLostNetwork(
  mode = "none",
  networks?: Record<string, Attachment>,
): Container["lostNetwork"] {
  if (UNLISTED_MODE.test(mode) || networks === undefined) return undefined;
  const attached = Object.entries(networks ?? {});
  if (attached.some(([, each]) => each.EndpointID || each.IPAddress || each.GlobalIPv6Address))
    return undefined;
  return { name: attached[0]?.[0] ?? (mode === "default" ? "bridge" : mode), rejoins: attached.length > 0 };
}

export function toExposedPorts(exposed: object | undefined): number[] {
  return Object.keys(exposed ?? {})
    .filter((port) => /^\d+(\/tcp)?$/.test(port))
    .map((port) => Number.parseInt(port, 10));
}

/** A container inside another's network has no address of its own, so it is given that one's. */
export function shareAddresses(inspected: Map<string, Container>, listed: ContainerSummary[]): void {
  for (const container of inspected.values()) {
    if (!container.networkOwner) continue;
    const visited = new Set<ContainerSummary>();
    let owner: ContainerSummary | undefined = container;
    while (owner?.networkOwner && !visited.has(owner)) {
      visited.add(owner);
      const reference: string = owner.networkOwner;
      owner = listed.find((each) => refersTo(reference, each));
    }
    inspected.set(container.id, { ...container, addresses: owner?.addresses ?? [] });
  }
}
