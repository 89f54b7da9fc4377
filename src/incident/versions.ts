import type { Container } from "../model/container.ts";
import type { Diagnosis } from "../model/diagnosis.ts";
import type { Service } from "../model/policy.ts";
import { forPerson } from "./absence.ts";
import { instanceOf, isAside, isComposeReplica, isReplacement, isStandIn, isUp } from "./selection.ts";

/** Of all the containers that match a service, one for each instance that should run. */
export function dueContainers(service: Service, all: Container[]): Container[] {
  const current = currentVersions(all);
  return dueOf(service, service.replicas ? current : withoutSuperseded(current));
}

function versionsByInstance(all: Container[]): Container[][] {
  const instances = new Map<string, Container[]>();
  // The name decides first, since times mislead once the clock has been set back.
  const newestFirst = all.toSorted(
    (a, b) => Number(isReplacement(b)) - Number(isReplacement(a)) || b.createdAtMs - a.createdAtMs,
  );
  for (const container of newestFirst) {
    instances.set(instanceOf(container), [...(instances.get(instanceOf(container)) ?? []), container]);
  }
  return [...instances.values()];
}

function currentVersions(all: Container[]): Container[] {
  const current = new Set(versionsByInstance(all).map((versions) => versions.find(isUp) ?? versions[0]));
  return all.filter((container) => current.has(container));
}

/** With `replicas` set, containers that are down count only as far as they are needed, latest first. */
function dueOf({ replicas }: Service, containers: Container[]): Container[] {
  if (replicas === undefined) return containers;
  const spare = containers
    .filter((container) => !isUp(container))
    .sort((a, b) => (b.finishedAtMs ?? b.createdAtMs) - (a.finishedAtMs ?? a.createdAtMs))
    .slice(Math.max(0, replicas - containers.filter(isUp).length));
  return containers.filter((container) => !spare.includes(container));
}

/** Two containers of one instance: Compose is replacing it, or gave up halfway. */
export function replacement(service: Service, all: Container[], nowMs: number): Diagnosis | undefined {
  for (const versions of versionsByInstance(all)) {
    const [newest, older] = versions;
    if (!newest || !older) continue;
    if (versions.some(isAside) && versions.filter(isUp).length > 1) {
      const reason = `${newest.name} and ${older.name} both run: someone has started what heal put aside`;
      return forPerson(reason);
    }
    if (isUp(newest)) continue;
    if (nowMs - newest.createdAtMs < service.deployGraceMs) {
      return { kind: "held", hold: "deploy", reason: `a deploy is replacing ${older.name}` };
    }
    if (versions.some(isUp)) continue;
    const reason = `a deploy stopped halfway: neither ${older.name} nor its replacement ${newest.name} runs`;
    return forPerson(reason);
  }
  return undefined;
}

/** Tools such as Kamal keep the stopped containers of earlier releases, under the same labels. */
function withoutSuperseded(all: Container[]): Container[] {
  const repositoryOf = ({ imageName }: Container): string => imageName.replace(/(:[^:/@]+)?(@.*)?$/, "");
  const supersedes = (newer: Container, older: Container): boolean =>
    newer.createdAtMs > older.createdAtMs &&
    newer.startedAtMs !== undefined &&
    newer.imageId !== older.imageId &&
    !isStandIn(newer) &&
    repositoryOf(newer) === repositoryOf(older);
  return all.filter(
    (each) => isUp(each) || isComposeReplica(each) || !all.some((other) => supersedes(other, each)),
  );
}
