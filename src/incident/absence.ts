import type { Container, Snapshot } from "../model/container.ts";
import type { ContainerHistory, Diagnosis, ServiceHistory } from "../model/diagnosis.ts";
import type { Service } from "../model/policy.ts";
import { formatSpan } from "../model/time.ts";
import { judgeRemoval, REMOVED, type RemovalFacts } from "./removal.ts";
import { describeSelector, isAside, isUp, matchesOf, selects } from "./selection.ts";

const STOP_LIKE_CODES = [0, 137, 143];

/** The containers that a service had and has no more, each with the verdict on its removal. */
export function departed(present: Container[], facts: RemovalFacts): [string, ContainerHistory][] {
  const { selector, snapshot, memory } = facts;
  const matches = matchesOf(selector, snapshot.listed);
  const hasNewcomer = present.some(({ id }) => !memory.sightings?.[id]);
  // In the middle of a swap the original is aside, and the stand-in not yet in its place.
  if (hasNewcomer || matches.some(isAside) || memory.orchestrator) return [];
  return Object.entries(memory.sightings ?? {})
    .filter(([id]) => !matches.some((each) => each.id === id))
    .map(([id, known]) => [id, judgeRemoval(id, known, facts)]);
}

/** Unset when nothing suggests a deploy: the service has never had a container. */
export function missingSince(
  { selector, snapshot, memory }: RemovalFacts,
  present: Container[],
): number | undefined {
  const removedAtMs = snapshot.history.events.findLast(
    (event) => event.action === "destroy" && selects(selector, event),
  )?.atMs;
  const seenAtMs = Object.values(memory.sightings ?? {}).map((sighting) => sighting.seenAtMs);
  const justRemoved = removedAtMs !== undefined && seenAtMs.every((atMs) => atMs <= removedAtMs);
  const createdAtMs = present.length > 0 ? Math.max(...present.map((each) => each.createdAtMs)) : undefined;
  return (
    memory.missingSinceMs ?? (justRemoved ? removedAtMs : memory.sightings ? snapshot.atMs : createdAtMs)
  );
}

/** What it means that a service has fewer containers than it should. */
export function shortfall(
  service: Service,
  present: number,
  memory: ServiceHistory,
  snapshot: Snapshot,
): Diagnosis {
  const what =
    present === 0
      ? `no container matches ${describeSelector(service.selector)}`
      : `only ${present} of ${service.replicas} replicas exist`;
  const graceLeftMs =
    (memory.missingSinceMs ?? Number.NEGATIVE_INFINITY) + service.deployGraceMs - snapshot.atMs;
  if (graceLeftMs > 0) {
    const reason = `missing: ${what}; taken for a deploy for ${formatSpan(graceLeftMs)} more`;
    return { kind: "held", hold: "deploy", reason };
  }
  if (memory.orchestrator) return withoutTasks(memory.orchestrator, service, present, snapshot);
  const lost = Object.entries(memory.sightings ?? {}).filter(([, { removal }]) => removal);
  const renamed = snapshot.listed.find((each) => isUp(each) && lost.some(([id]) => id === each.id));
  if (renamed) return forPerson(`missing: its container was renamed to ${renamed.name}, and still runs`);
  const endings = lost.map(([, { ending }]) => (ending?.exit === REMOVED ? ending : undefined));
  const ending = endings.find((each) => each?.cause === "undecided") ?? endings[0];
  if (!ending || !endings.every(Boolean) || service.whenStopped === "start")
    return { kind: "failing", fault: "missing", reason: `missing: ${what}`, targets: [] };
  return ending.cause === "stopped"
    ? { kind: "held", hold: "stopped", reason: ending.reason }
    : forPerson(`missing: ${ending.reason}`);
}

/** An orchestrator may have scaled a service down or moved it. Only a task that failed is a fault. */
function withoutTasks(owner: string, service: Service, present: number, { listed }: Snapshot): Diagnosis {
  if (present > 0) return forPerson(`${owner} runs only ${present} of its ${service.replicas} tasks here`);
  const [last] = matchesOf(service.selector, listed)
    .filter(({ listedExitCode }) => listedExitCode !== undefined)
    .sort((a, b) => b.createdAtMs - a.createdAtMs);
  const reason = `${owner} runs no task of it on this host`;
  return last && !STOP_LIKE_CODES.includes(last.listedExitCode ?? 0)
    ? forPerson(`${reason}, and the last one exited with code ${last.listedExitCode}`)
    : { kind: "held", hold: "stopped", reason };
}

export function forPerson(reason: string): Diagnosis {
  return { kind: "failing", fault: "ambiguous", reason, targets: [] };
}
