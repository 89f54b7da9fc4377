import type { Container, ContainerSummary, Labelled, Snapshot } from "../model/container.ts";
import { refersTo } from "../model/container.ts";
import {
  COMPOSE_CONFIG_HASH,
  COMPOSE_HOOK,
  COMPOSE_NUMBER,
  COMPOSE_ONE_OFF,
  COMPOSE_PROJECT,
  COMPOSE_SERVICE,
  KUBERNETES_POD,
  PODMAN_COMPOSE_HASH,
  ROLE,
  SWARM_SERVICE,
  SWARM_TASK,
} from "../model/labels.ts";
import type { Selector } from "../model/policy.ts";
import type { Swap } from "../model/release.ts";

const REPLACEMENT_PREFIX = /^[0-9a-f]{12}_/;
const ASIDE_SUFFIX = /\.heal-(kept|new)-[0-9a-z]+$/;

/**
 * The name that lasts. Compose creates a replacement under the old container's id and then its name, and each task
 * of a Swarm service has a name of its own.
 */
export function realName(container: Labelled): string {
  const { name, labels } = container;
  if (labels[SWARM_TASK] && labels[SWARM_SERVICE]) return labels[SWARM_SERVICE];
  return (isReplacement(container) ? name.replace(REPLACEMENT_PREFIX, "") : name).replace(ASIDE_SUFFIX, "");
}

/** Compose has created it and not yet put it in its place. */
export function isReplacement({ name, labels }: Labelled): boolean {
  return labels[COMPOSE_PROJECT] !== undefined && REPLACEMENT_PREFIX.test(name);
}

/** A known-good release that runs in its service's place. */
export function isStandIn({ labels }: Labelled): boolean {
  return labels[ROLE] === "emergency";
}

/** The next release, which runs beside the live one and belongs to no service. */
export function isTrial({ labels }: Labelled): boolean {
  return labels[ROLE] === "trial";
}

/** An original that a swap has put aside, or a stand-in that has not taken its place yet. */
export function isAside({ name }: Labelled): boolean {
  return ASIDE_SUFFIX.test(name);
}

export function asideName(name: string, role: "kept" | "new", swapId: string): string {
  return `${name}.heal-${role}-${swapId}`;
}

export function isOneOff({ labels }: Labelled): boolean {
  return labels[COMPOSE_ONE_OFF] === "True" || COMPOSE_HOOK in labels;
}

/**
 * Whether Compose counts this container as a replica of its service. The project and service labels alone do not
 * show that: hook containers carry them too, and so does any container of an image that Compose built.
 */
export function isComposeReplica(container: Labelled): boolean {
  const { labels } = container;
  return (COMPOSE_CONFIG_HASH in labels || PODMAN_COMPOSE_HASH in labels) && !isOneOff(container);
}

export function orchestratorOf({ labels }: Labelled): string | undefined {
  if (labels[SWARM_TASK]) return "Swarm";
  return labels[KUBERNETES_POD] ? "Kubernetes" : undefined;
}

export function selects(selector: Selector, subject: Labelled): boolean {
  const { labels } = subject;
  // A placeholder and a trial inherit their image's labels.
  if (labels[ROLE] === "keep" || isTrial(subject)) return false;
  switch (selector.kind) {
    case "container":
      return realName(subject) === selector.name || subject.name === selector.name;
    case "compose":
      return (
        labels[COMPOSE_PROJECT] === selector.project &&
        labels[COMPOSE_SERVICE] === selector.service &&
        isComposeReplica(subject)
      );
    case "label":
      return (
        labels[selector.key] === selector.value &&
        (selector.key.startsWith("com.docker.compose.") ? isComposeReplica(subject) : !isOneOff(subject))
      );
  }
}

export function describeSelector(selector: Selector): string {
  switch (selector.kind) {
    case "container":
      return `container: ${selector.name}`;
    case "compose":
      return `compose: ${selector.project}/${selector.service}`;
    case "label":
      return `label: ${selector.key}=${selector.value}`;
  }
}

const indexes = new WeakMap<ContainerSummary[], Map<string, ContainerSummary[]>>();

export function membersOf(selector: Selector, listed: ContainerSummary[]): ContainerSummary[] {
  // An orchestrator keeps its ended tasks around; they are history, not replicas.
  return matchesOf(selector, listed).filter((each) => isUp(each) || !(orchestratorOf(each) || isAside(each)));
}

export function leftoversOf(selector: Selector, listed: ContainerSummary[]): ContainerSummary[] {
  return matchesOf(selector, listed).filter(isAside);
}

/** Indexed, since every service asks of the same list. */
export function matchesOf(selector: Selector, listed: ContainerSummary[]): ContainerSummary[] {
  const index = indexes.get(listed) ?? indexOf(listed);
  indexes.set(listed, index);
  const key = selector.kind === "compose" ? `${COMPOSE_SERVICE}=${selector.service}` : keyOf(selector);
  return (index.get(key) ?? []).filter((each) => selects(selector, each));
}

function keyOf(selector: Exclude<Selector, { kind: "compose" }>): string {
  return selector.kind === "container" ? selector.name : `${selector.key}=${selector.value}`;
}

function indexOf(listed: ContainerSummary[]): Map<string, ContainerSummary[]> {
  const index = new Map<string, ContainerSummary[]>();
  for (const container of listed) {
    const labels = Object.entries(container.labels).map(([key, value]) => `${key}=${value}`);
    for (const key of new Set([realName(container), container.name, ...labels])) {
      const known = index.get(key);
      if (known) known.push(container);
      else index.set(key, [container]);
    }
  }
  return index;
}

export function containersOf(selector: Selector, snapshot: Snapshot): Container[] {
  return membersOf(selector, snapshot.listed)
    .flatMap(({ id }) => snapshot.inspected.get(id) ?? [])
    .sort((a, b) => a.name.localeCompare(b.name, "en", { numeric: true }));
}

/** Containers with the same key are versions of one instance, and must never run together. */
export function instanceOf(container: Labelled): string {
  const { name, labels } = container;
  if (orchestratorOf(container)) return name;
  return labels[COMPOSE_NUMBER]
    ? `${labels[COMPOSE_PROJECT]}/${labels[COMPOSE_SERVICE]}/${labels[COMPOSE_NUMBER]}`
    : realName(container);
}

export function isUp({ status }: ContainerSummary): boolean {
  return status === "running" || status === "paused" || status === "restarting";
}

export function sharesNetworkOf(
  sidecar: ContainerSummary,
  owner: Pick<ContainerSummary, "id" | "name">,
): boolean {
  return !!sidecar.networkOwner && refersTo(sidecar.networkOwner, owner);
}

export function networkOwnerOf(
  sidecar: ContainerSummary,
  listed: ContainerSummary[],
): ContainerSummary | undefined {
  return sidecar.networkOwner ? listed.find((owner) => sharesNetworkOf(sidecar, owner)) : undefined;
}

/** What has to be inspected to diagnose a service. */
export function interestIn(selector: Selector, listed: ContainerSummary[]): ContainerSummary[] {
  const members = membersOf(selector, listed);
  return [...members, ...members.flatMap((member) => networkOwnerOf(member, listed) ?? [])];
}

/** The originals that a passed stand-in has replaced, and that need heal: they run, or are still to be removed. */
export function originalsDue({ slots }: Swap, listed: ContainerSummary[]): ContainerSummary[] {
  return listed.filter(
    (each) =>
      isAside(each) &&
      slots.some(({ original }) => original?.id === each.id && (isUp(each) || !original.keptBecause)),
  );
}

/** Cheap and cautious: without Compose's hash, each container counts as a release of its own. */
export function releaseKey({ id, imageId, labels }: ContainerSummary): string {
  return `${imageId} ${labels[COMPOSE_CONFIG_HASH] ?? id}`;
}
