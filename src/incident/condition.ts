import type { Container, Health, Snapshot } from "../model/container.ts";
import type {
  ContainerHistory,
  Diagnosis,
  Ending,
  Failing,
  Fault,
  ServiceHistory,
} from "../model/diagnosis.ts";
import type { Service } from "../model/policy.ts";
import type { UnfinishedAction } from "../model/state.ts";
import { formatSpan, SECOND } from "../model/time.ts";
import {
  CRASH_LOOP_WINDOW_MS,
  crashedBeforeGrace,
  isOwnRestart,
  longestStopMs,
} from "./container-history.ts";
import { draining } from "./draining.ts";
import { networkLoss } from "./network-loss.ts";
import { recycles } from "./recycling.ts";
import { containersOf } from "./selection.ts";

export interface ContainerFacts {
  service: Service;
  container: Container;
  sighting: ContainerHistory;
  snapshot: Snapshot;
  memory: ServiceHistory;
  oneShot: boolean;
  unfinished?: UnfinishedAction;
}

export const DEFAULT_TOLERATE_MS = 10 * SECOND;
const DEFAULT_SETTLE_MS = 30 * SECOND;
const CRASH_LOOP_RESTARTS = 3;
/** Docker itself takes a container for stable, and resets its back-off, after this long. */
export const STABLE_MS = 10 * SECOND;
const PROBES_KEPT_BY_DOCKER = 5;

export function settleMsOf(service: Service, container: Container): number {
  return service.settleMs ?? Math.max(DEFAULT_SETTLE_MS, container.health?.needsMs ?? 0);
}

/** What the engine alone says of one container. */
export function conditionOf(facts: ContainerFacts): Diagnosis {
  const condition = conditionByStatus(facts);
  const { labelProblem } = facts.service;
  if (!labelProblem) return condition;
  return condition.kind === "healthy"
    ? { kind: "unknown", reason: labelProblem }
    : { ...condition, reason: `${condition.reason}; ${labelProblem}` };
}

function conditionByStatus(facts: ContainerFacts): Diagnosis {
  const { container, sighting } = facts;
  switch (container.status) {
    case "paused":
      return { kind: "held", hold: "frozen", reason: "paused with docker pause" };
    case "restarting":
      return crashLoop(facts) ?? { kind: "starting", reason: "it exited, and Docker is restarting it" };
    case "running":
      if (facts.oneShot) return crashLoop(facts) ?? { kind: "starting", reason: "it has not finished yet" };
      return (
        stopUnderWay(facts) ??
        crashLoop(facts) ??
        networkLoss(container, facts.snapshot, facts.service) ??
        healthOf(facts)
      );
    case "dead":
      return failing("ambiguous", "it is dead: the engine could neither run nor remove it", container);
    default:
      return sighting.ending ? afterEnding(sighting.ending, facts) : neverStarted(facts);
  }
}

function failing(fault: Fault, reason: string, container: Container): Failing {
  return { kind: "failing", fault, reason, targets: [container] };
}

function afterEnding({ cause, reason }: Ending, { service, container }: ContainerFacts): Diagnosis {
  if (cause === "completed") return { kind: "healthy", reason };
  if (cause === "crash" || cause === "interrupted")
    return { ...failing("down", reason, container), interrupted: cause === "interrupted" };
  if (service.whenStopped === "start") return failing("down", `${reason}; when_stopped is start`, container);
  return cause === "stopped"
    ? { kind: "held", hold: "stopped", reason }
    : failing("ambiguous", reason, container);
}

function neverStarted({ service, container, snapshot }: ContainerFacts): Diagnosis {
  const ageMs = snapshot.atMs - container.createdAtMs;
  return ageMs < service.deployGraceMs
    ? { kind: "held", hold: "deploy", reason: "just created: a deploy may be under way" }
    : failing("down", `created ${formatSpan(ageMs)} ago and never started`, container);
}

function stopUnderWay({ container, sighting, snapshot, unfinished }: ContainerFacts): Diagnosis | undefined {
  const { stoppingSinceMs } = sighting;
  if (!stoppingSinceMs || snapshot.atMs - stoppingSinceMs >= longestStopMs(container)) return undefined;
  return isOwnRestart(container, unfinished, snapshot.atMs)
    ? { kind: "starting", reason: "heal's restart is still under way" }
    : { kind: "held", hold: "stopping", reason: "an operator is stopping it" };
}

function crashLoop({
  service,
  container,
  sighting,
  snapshot,
  memory,
}: ContainerFacts): Diagnosis | undefined {
  const times = sighting.restartsAtMs;
  if (times.length < CRASH_LOOP_RESTARTS) return undefined;
  // A server that keeps ending drops its visitors, whatever its exit code.
  const isServer =
    service.http.length > 0 || container.ports.length > 0 || service.direct.some((each) => "port" in each);
  if (!isServer && recycles(sighting)) return undefined;
  // It has to outlast its earlier runs well before the loop counts as over.
  const gapMs = ((times.at(-1) ?? 0) - (times[0] ?? 0)) / (times.length - 1);
  const stableMs = Math.min(
    Math.max(STABLE_MS, service.settleMs ?? DEFAULT_SETTLE_MS, 3 * gapMs),
    CRASH_LOOP_WINDOW_MS,
  );
  if (container.status === "running" && snapshot.atMs - (container.startedAtMs ?? 0) >= stableMs)
    return undefined;
  if (crashedBeforeGrace(times, memory, container))
    return {
      kind: "starting",
      reason: "it crashed while what it depends on was away, and Docker is restarting it",
    };
  const cause = container.oomKilled ? ", out of memory (OOM)" : "";
  return failing(
    "crash-loop",
    `crash loop: Docker has restarted it ${container.restartCount} times${cause}`,
    container,
  );
}

/** Why Docker's verdict on a container says nothing of it, if that is so. */
export function brokenHealthcheck({ health }: Container): string | undefined {
  const last = health?.probes.at(-1);
  return last?.couldNotRun ? `Docker's healthcheck cannot run (${last.output})` : undefined;
}

function healthOf(facts: ContainerFacts): Diagnosis {
  const { service, container, snapshot } = facts;
  const { health, startedAtMs = 0 } = container;
  if (!health) return { kind: "healthy", reason: "running" };
  if (health.status === "healthy") return { kind: "healthy", reason: "Docker's healthcheck passes" };
  const broken = brokenHealthcheck(container);
  // The service's own checks are made next, and decide alone.
  if (broken && service.http.length + service.direct.length > 0) return { kind: "healthy", reason: broken };
  if (health.status === "unhealthy") {
    if (broken) return { kind: "unknown", reason: broken };
    const sound = containersOf(service.selector, snapshot).filter(
      (each) => each.status === "running" && each.health?.status === "healthy",
    );
    const output = health.probes.at(-1)?.output || "Docker's healthcheck fails";
    return (
      awaitingFreshProbe(facts, health) ??
      draining(container, sound, service, snapshot.atMs) ??
      failing("unhealthy", `unhealthy: ${output}`, container)
    );
  }
  const ageMs = snapshot.atMs - startedAtMs;
  return ageMs < Math.max(settleMsOf(service, container), 2 * health.needsMs + STABLE_MS)
    ? { kind: "starting", reason: "Docker's healthcheck has not passed yet" }
    : { kind: "unknown", reason: `Docker's healthcheck has given no verdict in ${formatSpan(ageMs)}` };
}

/** `unhealthy` stays on until the next probe, after a pause and after a remedy alike. */
function awaitingFreshProbe(facts: ContainerFacts, health: Health): Diagnosis | undefined {
  const { service, container, sighting, snapshot, memory } = facts;
  const waiting: Diagnosis = { kind: "starting", reason: "waiting for a fresh run of Docker's healthcheck" };
  const probesSince = (ms: number): number =>
    health.probes.filter(({ startedAtMs }) => startedAtMs > ms).length;
  if (health.probes.at(-1)?.passed) return waiting;
  if (sighting.pausedAtMs && probesSince(sighting.pausedAtMs) === 0) return waiting;

  const { graceFromMs = 0, passedAtMs = 0 } = memory;
  if (graceFromMs <= Math.max(container.startedAtMs ?? 0, passedAtMs)) return undefined;
  const elapsedMs = snapshot.atMs - graceFromMs;
  const settleMs = settleMsOf(service, container);
  const fresh = probesSince(graceFromMs);
  const convinced =
    (fresh >= Math.min(health.retries, PROBES_KEPT_BY_DOCKER) &&
      elapsedMs >= Math.min(settleMs, DEFAULT_TOLERATE_MS)) ||
    (elapsedMs >= settleMs && (fresh > 0 || elapsedMs >= health.needsMs));
  return convinced ? undefined : waiting;
}
