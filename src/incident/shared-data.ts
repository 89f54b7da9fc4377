import type { Container, ContainerSummary, Labelled, Snapshot } from "../model/container.ts";
import type { DataHistory } from "../model/diagnosis.ts";
import { COMPOSE_PROJECT } from "../model/labels.ts";
import { instanceOf, isComposeReplica, isTrial, isUp, realName } from "./selection.ts";

/** Another container that runs with write access to a service's data. */
export interface OtherWriter {
  container: ContainerSummary;
  location: string;
}

const SHARERS_KEPT = 50;

/** A name for a container's role, which outlives its recreation. */
export function sharerName(container: Labelled): string {
  return isComposeReplica(container) ? instanceOf(container) : realName(container);
}

/** Those of `others` that can write to one of these locations now, or to a folder above or below it. */
export function writersOf(locations: string[], others: ContainerSummary[]): OtherWriter[] {
  // A tool that mounts the whole host does not own all that is on it.
  const own = locations.filter((location) => location !== "/");
  if (own.length === 0) return [];
  return others.filter(isUp).flatMap((container) => {
    const location = own.find((each) => container.writes?.some((other) => overlap(each, other)));
    return location && !isTrial(container) ? [{ container, location }] : [];
  });
}

/** The first writer that is none of the `sharers`, in words. */
export function takeoverOf(writers: OtherWriter[], sharers: string[]): string | undefined {
  const taker = writers.find(({ container }) => !sharers.includes(sharerName(container)));
  return taker && `${taker.container.name} now writes its data (${taker.location})`;
}

/**
 * Adds one look to what is known of a service's data. Whoever writes it when heal first sees the service run
 * shares it. A later writer does once it has run beside the sound service for `soakMs`.
 */
export function noteData(
  earlier: DataHistory | undefined,
  containers: Container[],
  { listed, atMs }: Snapshot,
  soakMs: number,
): DataHistory | undefined {
  if (containers.length === 0) return earlier;
  const locations = locationsOf(containers, listed);
  const isSound = containers.some(
    ({ status, health }) => status === "running" && health?.status !== "unhealthy",
  );
  if (!isSound) return { locations, sharers: earlier?.sharers };
  const writers = namedWriters(locations, listed).filter(
    ({ container }) => !containers.some(({ id }) => id === container.id),
  );
  const names = writers.map(({ name }) => name);
  const known = earlier?.sharers ?? names;
  const isKnown = new Set(known);
  const waiting = writers
    .filter(({ name }) => !isKnown.has(name))
    .map(({ container: writer, name }) => {
      const firstMs = containers.some((own) => inOneProject(own, writer)) ? writer.createdAtMs : atMs;
      return [name, Math.min(earlier?.newcomers?.[name] ?? firstMs, atMs)] as const;
    });
  const settled = waiting.filter(([, sinceMs]) => sinceMs < atMs && atMs - sinceMs >= soakMs);
  const newcomers = waiting.filter((each) => !settled.includes(each));
  return {
    locations,
    sharers: [...known, ...settled.map(([name]) => name)].slice(-Math.max(SHARERS_KEPT, names.length)),
    newcomers: newcomers.length > 0 ? Object.fromEntries(newcomers) : undefined,
  };
}

type NamedWriter = { container: ContainerSummary; name: string };
const writersByListing = new WeakMap<ContainerSummary[], Map<string, NamedWriter[]>>();

/** Services that share their data ask the same of one listing. */
function namedWriters(locations: string[], listed: ContainerSummary[]): NamedWriter[] {
  const known = writersByListing.get(listed) ?? new Map<string, NamedWriter[]>();
  const key = JSON.stringify(locations);
  const writers =
    known.get(key) ??
    writersOf(locations, listed).map(({ container }) => ({ container, name: sharerName(container) }));
  writersByListing.set(listed, known.set(key, writers));
  return writers;
}

/** Who has taken over the data of a service whose containers heal might start, restart or bring back. */
export function takeoverFrom(
  data: DataHistory | undefined,
  containers: Container[],
  listed: ContainerSummary[],
): string | undefined {
  const cameWithIt = (other: ContainerSummary): boolean =>
    containers.some((own) => {
      const endedAtMs = (!isUp(own) && own.finishedAtMs) || Number.POSITIVE_INFINITY;
      // Of a service that heal has never seen running, the dates are all that there is to go by.
      return other.createdAtMs <= endedAtMs && (inOneProject(own, other) || !data?.sharers);
    });
  const writers = writersOf(data?.locations ?? [], othersThan(containers, listed));
  return takeoverOf(
    writers.filter(({ container }) => !cameWithIt(container)),
    data?.sharers ?? [],
  );
}

export function locationsOf(containers: { id: string }[], listed: ContainerSummary[]): string[] {
  const ids = new Set(containers.map(({ id }) => id));
  const own = listed.filter(({ id }) => ids.has(id));
  return [...new Set(own.flatMap(({ writes = [] }) => writes))];
}

export function othersThan(containers: { id: string }[], listed: ContainerSummary[]): ContainerSummary[] {
  const ids = new Set(containers.map(({ id }) => id));
  return listed.filter(({ id }) => !ids.has(id));
}

export function inOneProject(a: Labelled, b: Labelled): boolean {
  return [a, b].every(isComposeReplica) && a.labels[COMPOSE_PROJECT] === b.labels[COMPOSE_PROJECT];
}

function overlap(a: string, b: string): boolean {
  const contains = (outer: string, inner: string): boolean =>
    inner.startsWith(outer) &&
    (inner.length === outer.length || inner[outer.length] === "/" || outer === "/");
  return contains(a, b) || contains(b, a);
}
