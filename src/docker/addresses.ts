import { type Address, type Container, type ContainerSummary, HOST_NETWORK } from "../model/container.ts";

/** The list and an inspection describe a container's networks alike. */
interface Attachment {
  NetworkID?: string;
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
      owner =
        listed.find(({ name }) => name === reference) ?? listed.find(({ id }) => id.startsWith(reference));
    }
    inspected.set(container.id, { ...container, addresses: owner?.addresses ?? [] });
  }
}
