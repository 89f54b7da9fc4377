import type { Container, Snapshot } from "../model/container.ts";
import type { ContainerHistory, Diagnosis, Failing, Fault, ServiceHistory } from "../model/diagnosis.ts";
import { COMPOSE_DEPENDS_ON, SCHEMA } from "../model/labels.ts";
import type { UnfinishedAction } from "../model/state.ts";
import { departed, forPerson, missingSince, shortfall } from "./absence.ts";
import { keepsReleases } from "./allowlist.ts";
import { conditionOf } from "./condition.ts";
import { sight } from "./container-history.ts";
import { judgeEnding } from "./ending.ts";
import { heldBack } from "./held-back.ts";
import type { RemovalFacts } from "./removal.ts";
import type { Subject } from "./roster.ts";
import {
  containersOf,
  isStandIn,
  leftoversOf,
  matchesOf,
  membersOf,
  orchestratorOf,
  selects,
} from "./selection.ts";
import { redateContainer, restartTimers } from "./set-back.ts";
import { noteData, takeoverFrom } from "./shared-data.ts";
import { dueContainers, replacement } from "./versions.ts";

export interface ServiceFacts {
  subject: Subject;
  snapshot: Snapshot;
  memory: ServiceHistory;
  unfinished?: UnfinishedAction;
  sparedByDown?: RemovalFacts["sparedByDown"];
}

/** What the engine says of a service, before any HTTP check. */
export interface Assessment {
  diagnosis: Diagnosis;
  memory: ServiceHistory;
  /** One container for each instance. */
  containers: Container[];
  /** The ones that should be answering requests. */
  serving: Container[];
  snapshot: Snapshot;
}

/** Faults that heal can repair go first, so that one replica's riddle does not keep the others waiting. */
const FAULT_ORDER: Fault[] = ["down", "network-cut", "unhealthy", "crash-loop", "missing", "ambiguous"];
/** The list gives a creation in whole seconds, and checks take a moment after it was read. */
const LISTED_SLACK_MS = 2000;

export function assess(given: ServiceFacts): Assessment {
  const facts = { ...given, memory: restartTimers(given.memory, given.snapshot.atMs) };
  const { subject, snapshot, unfinished } = facts;
  const { service } = subject;
  const unreadable = membersOf(service.selector, snapshot.listed).flatMap(
    ({ id }) => snapshot.unreadable.get(id) ?? [],
  );
  if (unreadable[0]) {
    return {
      diagnosis: { kind: "unknown", reason: unreadable[0] },
      memory: facts.memory,
      containers: [],
      serving: [],
      snapshot,
    };
  }

  const sightings = new Map(
    containersOf(service.selector, snapshot)
      .filter(({ status }) => status !== "removing")
      .map((container) => {
        const sighting = sightingOf(container, facts);
        return [redateContainer(container, sighting), sighting];
      }),
  );
  const all = [...sightings.keys()];
  const containers = dueContainers(service, all);
  const isShort = containers.length < (service.replicas ?? 1) && !containers.some(isStandIn);
  const seenBefore = facts.memory.sightings !== undefined;
  const [match] = matchesOf(service.selector, snapshot.listed);
  const known = { ...facts.memory, orchestrator: match ? orchestratorOf(match) : facts.memory.orchestrator };
  const removalFacts = {
    selector: service.selector,
    snapshot,
    memory: known,
    sparedByDown: facts.sparedByDown,
  };
  const gone = isShort ? departed(all, removalFacts) : [];
  const memory: ServiceHistory = {
    ...known,
    dependsOn: all.map(({ labels }) => labels[COMPOSE_DEPENDS_ON]).find(Boolean) ?? known.dependsOn,
    data: noteData(known.data, containers, snapshot, service.soakMs),
    sightings:
      all.length > 0 || seenBefore
        ? Object.fromEntries([
            ...keptAside(facts),
            ...gone,
            ...[...sightings].map(([{ id }, s]) => [id, s] as const),
          ])
        : undefined,
    missingSinceMs: isShort ? missingSince(removalFacts, all) : undefined,
    lastRan: keepsReleases(service) ? lastRan(facts, containers) : undefined,
  };

  const oneShot = subject.completes === "yes" && service.oneShot !== "maybe";
  const conditions = [...sightings]
    .filter(([container]) => containers.includes(container))
    .map(([container, sighting]) => {
      const condition =
        heldBack(container, sighting, snapshot.listed) ??
        conditionOf({ service, container, sighting, snapshot, memory, oneShot, unfinished });
      const reason = containers.length > 1 ? `${container.name}: ${condition.reason}` : condition.reason;
      return { container, condition: { ...condition, reason } };
    });
  const serving = conditions
    .filter(({ container, condition }) => container.status === "running" && condition.kind !== "held")
    .map(({ container }) => container);
  const diagnosis =
    replacement(service, all, snapshot.atMs) ??
    combine(
      conditions.map(({ condition }) => condition),
      isShort ? shortfall(service, containers.length, memory, snapshot) : undefined,
    );
  return {
    diagnosis: unlessTakenOver(diagnosis, containers, memory, snapshot, service.soakMs),
    memory,
    containers,
    serving,
    snapshot,
  };
}

/** Why an original was down has to outlast its time aside, or heal's own stop would pass for an operator's. */
function keptAside({ subject, snapshot, memory }: ServiceFacts): [string, ContainerHistory][] {
  const aside = leftoversOf(subject.service.selector, snapshot.listed);
  return Object.entries(memory.sightings ?? {}).filter(([id]) => aside.some((each) => each.id === id));
}

function sightingOf(
  container: Container,
  { subject, snapshot, memory, unfinished }: ServiceFacts,
): ContainerHistory {
  const earlier = memory.sightings?.[container.id];
  const sighting = sight(container, snapshot, earlier);
  if (container.status !== "exited" && !(container.status === "created" && container.startError))
    return sighting;
  const ending = judgeEnding({
    container,
    sighting,
    snapshot,
    earlierStopAtMs: earlier?.run === container.run ? earlier.stopSignalAtMs : undefined,
    completes: subject.completes,
    unfinished,
    hostCommand: memory.hostCommand,
  });
  return { ...sighting, ending: { ...ending, exit: container.exit } };
}

/** A release that came and went between two passes shows only in the events. */
function lastRan(
  { subject, snapshot, memory }: ServiceFacts,
  containers: Container[],
): ServiceHistory["lastRan"] {
  const [newest] = containers.toSorted((a, b) => b.createdAtMs - a.createdAtMs);
  if (newest) return { schema: newest.labels[SCHEMA], mounts: newest.mounts };
  const started = snapshot.history.events.findLast(
    (event) => event.action === "start" && selects(subject.service.selector, event),
  );
  return started ? { mounts: memory.lastRan?.mounts ?? [], schema: started.labels[SCHEMA] } : memory.lastRan;
}

/** Nothing is started or restarted on data that another container has taken over. */
function unlessTakenOver(
  diagnosis: Diagnosis,
  containers: Container[],
  { data, passedAtMs = 0 }: ServiceHistory,
  { listed }: Snapshot,
  soakMs: number,
): Diagnosis {
  if (diagnosis.kind !== "failing" || diagnosis.fault === "ambiguous") return diagnosis;
  const takeover = takeoverFrom(data, containers, listed, passedAtMs - soakMs - LISTED_SLACK_MS);
  return takeover ? forPerson(`${diagnosis.reason}, and ${takeover}`) : diagnosis;
}

function combine(conditions: Diagnosis[], short: Diagnosis | undefined): Diagnosis {
  for (const fault of FAULT_ORDER) {
    const alike = conditions.filter(
      (each): each is Failing => each.kind === "failing" && each.fault === fault,
    );
    if (alike[0]) {
      const others = alike.length > 1 ? ` (and ${alike.length - 1} more)` : "";
      return {
        ...alike[0],
        reason: alike[0].reason + others,
        targets: alike.flatMap(({ targets }) => targets),
      };
    }
  }
  const first = (kind: Diagnosis["kind"]): Diagnosis | undefined =>
    conditions.find((each) => each.kind === kind);
  const sole = conditions.length === 1 ? conditions[0] : undefined;
  return (
    short ??
    first("starting") ??
    first("unknown") ??
    first("held") ??
    sole ?? { kind: "healthy", reason: `${conditions.length} replicas are up` }
  );
}
