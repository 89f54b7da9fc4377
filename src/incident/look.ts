import type { Container, EngineEvent } from "../model/container.ts";
import { allPass, type Diagnosis, type ProbeResult, type ServiceHistory } from "../model/diagnosis.ts";
import type { Crash, Look } from "../model/history.ts";

import type { Attempt } from "../model/incident.ts";
import { MINUTE, SECOND } from "../model/time.ts";

export interface LookFacts {
  service: string;
  nowMs: number;
  diagnosis: Diagnosis;
  memory: Pick<ServiceHistory, "failingSinceMs" | "missingSinceMs">;
  /** One for each replica. */
  containers: Container[];
  events: EngineEvent[];
  /** The checks that this look made. */
  checks: Pick<ProbeResult, "verdict" | "tookMs">[];
  /** The pause, maintenance window or deploy that covers it. */
  hold?: string;
  /** heal's repairs in the open incident. */
  attempts?: Pick<Attempt, "action" | "atMs">[];
  /** The action that gets the credit if the service is up again. */
  curedBy?: string;
}

/** Docker itself takes a container for stable after this long. */
const STABLE_MS = 10 * SECOND;
/** An exit that an OOM kill causes follows within this time. */
const OOM_TO_EXIT_MS = 2 * SECOND;

/** Puts what a look saw in the terms of the outage history. */
export function lookOf(facts: LookFacts): Look {
  const { service, nowMs, diagnosis, checks, containers } = facts;
  const state = stateOf(facts);
  const [newest] = containers.toSorted((a, b) => b.createdAtMs - a.createdAtMs);
  return {
    service,
    atMs: nowMs,
    state,
    reason: diagnosis.reason,
    failingSinceMs: state === "down" ? failingSince(facts) : undefined,
    servingSinceMs: state === "up" && checks.length === 0 ? uncheckedSince(containers) : undefined,
    hold: facts.hold ?? (diagnosis.kind === "held" ? diagnosis.reason : undefined),
    cure: state === "up" ? cureOf(facts) : undefined,
    responseMs: allPass(checks) ? Math.max(...checks.map(({ tookMs }) => tookMs)) : undefined,
    container: newest && {
      image: newest.imageName,
      imageId: newest.imageId,
      createdAtMs: newest.createdAtMs,
    },
    crashes: containers.flatMap((each) => crashesOf(each, facts)).sort((a, b) => a.atMs - b.atMs),
  };
}

/** Nobody looks at a service while its deploy command runs. That time is planned, and must not pass for up. */
export function looksDuringDeploy(services: string[], fromMs: number, toMs: number): Look[] {
  const hold = "the deploy command runs";
  const minutes = Array.from(
    { length: Math.max(0, Math.ceil((toMs - fromMs) / MINUTE)) },
    (_, index) => fromMs + index * MINUTE,
  );
  return [...minutes, toMs].flatMap((atMs) =>
    services.map((service): Look => ({ service, atMs, state: "starting", reason: hold, hold })),
  );
}

function stateOf({ diagnosis, checks, containers, nowMs }: LookFacts): Look["state"] {
  const fails = checks.some(({ verdict }) => verdict === "fail");
  switch (diagnosis.kind) {
    case "healthy":
      return "up";
    case "unknown":
      return "unknown";
    case "held":
      return diagnosis.hold === "stopped" || diagnosis.hold === "frozen" ? "stopped" : "starting";
    case "starting":
      return fails ? "down" : allPass(checks) ? "up" : "starting";
    case "suspect":
      return "down";
    default: {
      // One bad replica is no outage, and a crash loop is one only around each crash.
      const { fault, targets } = diagnosis;
      const isOfContainers = ["down", "missing", "unhealthy", "crash-loop", "ambiguous"].includes(fault);
      const serves = (container: Container): boolean =>
        isSound(container) &&
        (!targets.some(({ id }) => id === container.id) ||
          (fault === "crash-loop" && nowMs - (container.startedAtMs ?? 0) >= STABLE_MS));
      if (fault === "unwanted") return !fails && containers.some(isSound) ? "up" : "down";
      return ["degraded", "upstream", "restart-due"].includes(fault) ||
        (isOfContainers && !fails && containers.some(serves))
        ? "up"
        : "down";
    }
  }
}

function uncheckedSince(containers: Container[]): number | undefined {
  const running = containers.filter(({ status }) => status === "running");
  if (running.length === 0 || running.some(({ health }) => health)) return undefined;
  return Math.min(...running.map(({ startedAtMs = 0 }) => startedAtMs));
}

function isSound({ status, health }: Container): boolean {
  return status === "running" && (health?.status ?? "healthy") === "healthy";
}

/** When an outage began: with the first failed check, or the exit. */
export function failingSince({
  diagnosis,
  memory,
  containers,
  nowMs,
}: Pick<LookFacts, "diagnosis" | "memory" | "containers" | "nowMs">): number {
  const isLoop = diagnosis.kind === "failing" && diagnosis.fault === "crash-loop";
  const ofContainers = containers.map(({ status, finishedAtMs, health }) => {
    if (status !== "running") return finishedAtMs || nowMs;
    const probes = health?.status === "unhealthy" ? health.probes : [];
    return probes[probes.findLastIndex(({ passed }) => passed) + 1]?.startedAtMs ?? nowMs;
  });
  // The service is down from when its last replica is.
  const lostMs = containers.length > 0 ? Math.max(...ofContainers) : (memory.missingSinceMs ?? nowMs);
  const shownMs = (diagnosis.kind === "failing" && diagnosis.sinceMs) || nowMs;
  return Math.min(nowMs, lostMs, shownMs, (!isLoop && memory.failingSinceMs) || nowMs);
}

function cureOf({ containers, attempts = [], curedBy, nowMs }: LookFacts): Look["cure"] {
  if (curedBy) return { by: curedBy, atMs: nowMs };
  const [newest] = containers.toSorted((a, b) => (b.startedAtMs ?? 0) - (a.startedAtMs ?? 0));
  if (!newest?.startedAtMs) return undefined;
  const { startedAtMs: atMs, restartCount, stopTimeoutMs, finishedAtMs } = newest;
  if (restartCount > 0) return { by: "docker", atMs };
  const isOwn = attempts.some((each) => atMs >= each.atMs && atMs - each.atMs < stopTimeoutMs + STABLE_MS);
  return isOwn ? undefined : { by: finishedAtMs ? "operator" : "deploy", atMs };
}

/** An inspection shows the last restart, and the events, for as long as the engine keeps them, those before it. */
function crashesOf(container: Container, { events, containers, nowMs }: LookFacts): Crash[] {
  const { id, name, status, restartCount, startedAtMs = 0, finishedAtMs = 0 } = container;
  const own = events.filter(({ containerId }) => containerId === id);
  const named = (action: string): EngineEvent[] => own.filter((event) => event.action === action);
  const [deaths, starts, ooms] = [named("die"), named("start"), named("oom")];
  const isNear = (aMs: number, bMs: number): boolean => Math.abs(aMs - bMs) < OOM_TO_EXIT_MS;
  const othersServe = containers.some((each) => each.id !== id && isSound(each));
  const prefix = containers.length > 1 ? `${name}: ` : "";
  const crash = (atMs: number, backAtMs: number | undefined, death?: EngineEvent): Crash => {
    const isOom = death ? ooms.some((oom) => isNear(oom.atMs, atMs)) : container.oomKilled;
    const code = death?.labels.exitCode;
    const how = isOom ? "killed, out of memory (OOM)" : `exited${code ? ` with code ${code}` : ""}`;
    if (!othersServe) return { atMs, backAtMs, cause: `${prefix}${how}`, endedBy: "docker" };
    const noteMs = backAtMs ?? atMs;
    return {
      atMs: noteMs,
      backAtMs: noteMs,
      cause: `${prefix}${how}; other replicas served`,
      endedBy: "docker",
    };
  };

  const survived = ooms
    .filter(({ atMs }) => !isNear(atMs, nowMs) && !deaths.some((death) => isNear(death.atMs, atMs)))
    .map(({ atMs }): Crash => {
      const cause = `${prefix}one of its processes was killed, out of memory (OOM)`;
      return { atMs, backAtMs: atMs, cause, endedBy: "itself" };
    });
  const isWaiting = status === "restarting";
  if (restartCount === 0 || !finishedAtMs || (isWaiting ? othersServe : startedAtMs < finishedAtMs))
    return survived;
  const restarts = deaths.slice(-restartCount);
  const last = restarts.findLast(({ atMs }) => isNear(atMs, finishedAtMs));
  const earlier = restarts
    .filter((death) => death !== last && death.atMs < finishedAtMs)
    .map((death) =>
      crash(death.atMs, starts.find(({ atMs }) => atMs > death.atMs)?.atMs ?? death.atMs, death),
    );
  return [...survived, ...earlier, crash(finishedAtMs, isWaiting ? undefined : startedAtMs, last)];
}
