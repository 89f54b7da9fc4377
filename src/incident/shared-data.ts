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
  const { at, within } = indexOf(others);
  const writers = new Map<ContainerSummary, OtherWriter>();
  // A tool that mounts the whole host does not own all that is on it.
  for (const location of locations.filter((each) => each !== "/"))
    for (const found of [within.get(location), ...pathsTo(location).map((path) => at.get(path))])
      for (const container of found ?? [])
        if (!writers.has(container)) writers.set(container, { container, location });
  return [...writers.values()];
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

/** Services that share their data ask the same of one listing. */
function namedWriters(locations: string[], listed: ContainerSummary[]): NamedWriter[] {
  const { answers } = indexOf(listed);
  const key = JSON.stringify(locations);
  const writers =
    answers.get(key) ??
    writersOf(locations, listed).map(({ container }) => ({ container, name: sharerName(container) }));
  answers.set(key, writers);
  return writers;
}

/**
 * Who has taken over the data of a service whose containers heal might start, restart or bring back. A member of its
 * project from before `settledByMs` would be a sharer by now, had it run beside the service: it is a tool, started again.
 */
export function takeoverFrom(
  data: DataHistory | undefined,
  containers: Container[],
  listed: ContainerSummary[],
  settledByMs: number,
): string | undefined {
  const cameWithIt = (other: ContainerSummary): boolean =>
    containers.some((own) => {
      const endedAtMs = (!isUp(own) && own.finishedAtMs) || Number.POSITIVE_INFINITY;
      const isNewMember = inOneProject(own, other) && other.createdAtMs > settledByMs;
      // Of a service that heal has never seen running, the dates are all that there is to go by.
      return other.createdAtMs <= endedAtMs && (!data?.sharers || isNewMember);
    });
  const writers = writersOf(data?.locations ?? [], othersThan(containers, listed));
  return takeoverOf(
    writers.filter(({ container }) => !cameWithIt(container)),
    data?.sharers ?? [],
  );
}

export function locationsOf(containers: { id: string }[], listed: ContainerSummary[]): string[] {
  const { byId } = indexOf(listed);
  return [...new Set(containers.flatMap(({ id }) => byId.get(id)?.writes ?? []))];
}

export function othersThan(containers: { id: string }[], listed: ContainerSummary[]): ContainerSummary[] {
  const ids = new Set(containers.map(({ id }) => id));
  return listed.filter(({ id }) => !ids.has(id));
}

export function inOneProject(a: Labelled, b: Labelled): boolean {
  return [a, b].every(isComposeReplica) && a.labels[COMPOSE_PROJECT] === b.labels[COMPOSE_PROJECT];
}

interface WriterIndex {
  byId: Map<string, ContainerSummary>;
  /** By path: who writes to exactly that, and who writes to it or below it. */
  at: Map<string, Set<ContainerSummary>>;
  within: Map<string, Set<ContainerSummary>>;
  answers: Map<string, NamedWriter[]>;
}

const indexes = new WeakMap<ContainerSummary[], WriterIndex>();

/** Every service asks of the same listing, and would otherwise go through all of it. */
function indexOf(listed: ContainerSummary[]): WriterIndex {
  const known = indexes.get(listed);
  if (known) return known;
  const byId = new Map(listed.map((each) => [each.id, each]));
  const index: WriterIndex = { byId, at: new Map(), within: new Map(), answers: new Map() };
  for (const container of listed.filter((each) => isUp(each) && !isTrial(each))) {
    const add = (map: WriterIndex["at"], path: string): unknown =>
      map.set(path, (map.get(path) ?? new Set()).add(container));
    for (const location of container.writes ?? []) {
      add(index.at, location);
      for (const path of pathsTo(location)) add(index.within, path);
    }
  }
  indexes.set(listed, index);
  return index;
}

/** The location itself, and each folder above it. */
function pathsTo(location: string): string[] {
  return location.split("/").map((_, depth, steps) => steps.slice(0, depth + 1).join("/") || "/");
}
