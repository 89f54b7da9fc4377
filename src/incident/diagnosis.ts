import {
  allPass,
  type Diagnosis,
  type Failing,
  type ProbeResult,
  type ServiceHistory,
} from "../model/diagnosis.ts";
import type { Service } from "../model/policy.ts";
import { formatSpan, MINUTE } from "../model/time.ts";
import type { Assessment } from "./assessment.ts";
import { UNCHECKED_PROOF_MS } from "./check-history.ts";
import { DEFAULT_TOLERATE_MS, settleMsOf } from "./condition.ts";
import { directFault, sparingLoading } from "./direct-checks.ts";
import { sparingDrained } from "./draining.ts";
import { culpritFirst, FOLLOW_MS, proxyFault, urlFault } from "./path.ts";
import {
  answersWrongly,
  beganAtMs,
  crashesAtStart,
  failedReleaseAtMs,
  healthcheckWrongSinceMs,
  isSlowToStart,
  isUnanswered,
  isYoung,
  type NewRelease,
} from "./readiness.ts";
import type { Subject } from "./roster.ts";

export interface CheckFacts {
  subject: Subject;
  assessment: Assessment;
  probes: ProbeResult[];
  /** The URL's request at the service's own address, where it stands behind a proxy. */
  direct?: ProbeResult;
  /** The inner proxy at which that request fails, where there are several in a row. */
  hop?: string;
  /** It was just repaired or has an open incident, so merely running for an instant proves nothing. */
  onProbation?: boolean;
  /** Set for a release that has never passed, where heal may go back from it, and for a stand-in under its checks. */
  newRelease?: NewRelease;
  /** A start that has not passed by then has failed, or the run would have no time left for the rollback. */
  decideByMs?: number;
  /** Something that it depends on passes its own checks at a new address. */
  upstreamMoved?: boolean;
  nowMs: number;
}

/** A failure, and when it counts if that is not after `tolerate`. */
type Judged = Diagnosis & { dueMs?: number };

/** A store that has been loading for this long needs a person. It is never restarted for that. */
const LONGEST_LOADING_MS = 15 * MINUTE;

/** Where the engine's word already decides, a probe could only delay the repair. */
export function needsProbes({ diagnosis, serving }: Assessment): boolean {
  if (diagnosis.kind === "held") return diagnosis.hold === "stopped" && serving.length > 0;
  return diagnosis.kind !== "failing" && serving.length > 0;
}

/** Joins the engine's word with the checks, and gives a failing check its time. */
export function diagnose(facts: CheckFacts): { diagnosis: Diagnosis; memory: ServiceHistory } {
  const { subject, assessment, probes, direct, nowMs } = facts;
  const { service } = subject;
  const { memory: known, serving } = assessment;
  const misses = probes.filter(({ verdict }) => verdict === "fail");
  // `tolerate` counts from when the first failed probe was sent.
  const since = (knownMs: number | undefined): number =>
    Math.max(knownMs ?? Math.min(nowMs, ...misses.map(({ sentAtMs }) => sentAtMs)), beganAtMs(assessment));

  const isStarting = isYoung(service, assessment, nowMs) || assessment.diagnosis.kind === "starting";
  if (isStarting && isAheadOfDocker(facts))
    return {
      diagnosis: {
        kind: "starting",
        reason: "its checks pass; waiting for a fresh run of Docker's healthcheck",
      },
      memory: { ...known, graceFromMs: nowMs, failingSinceMs: undefined },
    };
  const via = facts.hop ?? subject.proxy;
  const path = via ? proxyFault(via, probes, direct, assessment) : undefined;
  // Each proxy gets its own time to follow.
  const pathSinceMs = (known.pathVia ?? via) === via ? known.pathSinceMs : undefined;
  // The first miss comes before anything is asked past the proxy, and counts for the path if that was broken.
  const unplacedSinceMs = known.pathVia === undefined && !path?.stale ? known.failingSinceMs : undefined;
  const isOwnFault = direct || assessment.diagnosis.kind !== "healthy";
  // While the path is broken its own address stands in for the URL, so the time counts once the URL agrees.
  const heard = path ? [direct ?? []].flat().filter(({ verdict }) => verdict === "fail") : misses;
  // Docker may have heard wrong answers while heal was not looking, as during `compose up --wait`.
  const dockerSinceMs = healthcheckWrongSinceMs(assessment);
  const isWrong =
    isStarting &&
    (probes.length > 0 ? answersWrongly(heard, direct, assessment) : dockerSinceMs !== undefined);
  const timed = {
    ...known,
    proxy: subject.proxy,
    wrongSinceMs: isWrong ? since(known.wrongSinceMs ?? dockerSinceMs) : undefined,
    pathSinceMs: path && since(pathSinceMs ?? unplacedSinceMs),
    pathVia: path?.via ?? (via && isOwnFault ? service.name : undefined),
  };
  const { dueMs, ...judged } = judge(
    { ...facts, assessment: { ...assessment, memory: timed } },
    misses,
    path,
    isStarting,
  );
  const found = unlessLoadingForLong(
    sparingLoading(sparingDrained(judged, probes, serving, service, nowMs), probes),
    facts,
  );
  const failingSinceMs =
    found.kind === "failing" || misses.length > 0 ? since(known.failingSinceMs) : undefined;
  const memory = { ...timed, failingSinceMs };
  if (found.kind !== "failing" || failingSinceMs === undefined) return { diagnosis: found, memory };

  const probed = misses.length > 0 && assessment.diagnosis.kind !== "failing";
  const tolerateMs = probed
    ? (service.tolerateMs ?? DEFAULT_TOLERATE_MS)
    : found.fault === "unhealthy"
      ? service.tolerateMs
      : 0;
  const untilMs = dueMs ?? (timed.pathSinceMs ?? failingSinceMs) + (tolerateMs ?? 0);
  // One miss is never enough, however short `tolerate` is.
  const isFirstMiss = probed && (path ? pathSinceMs : known.failingSinceMs) === undefined;
  return nowMs < untilMs || isFirstMiss
    ? {
        diagnosis: { kind: "suspect", fault: found.fault, reason: found.reason, untilMs, via: found.via },
        memory,
      }
    : { diagnosis: found, memory };
}

/** A slow release has begun to pass, and Docker's `unhealthy` is from before. It gets one grace for each start. */
function isAheadOfDocker({
  assessment: { diagnosis, serving, memory },
  probes,
  newRelease,
}: CheckFacts): boolean {
  if (!newRelease || diagnosis.kind !== "failing" || diagnosis.fault !== "unhealthy") return false;
  return allPass(probes) && serving.some(({ startedAtMs = 0 }) => startedAtMs > (memory.graceFromMs ?? 0));
}

function judge(
  facts: CheckFacts,
  misses: ProbeResult[],
  path: Failing | undefined,
  isStarting: boolean,
): Judged {
  const { subject, assessment, probes, newRelease, decideByMs, nowMs } = facts;
  const { diagnosis, serving, memory } = assessment;
  const miss = misses.find(({ stage }) => stage === "response") ?? misses[0];
  const isOutOfTime = decideByMs !== undefined && nowMs >= decideByMs && serving.length > 0;
  // A stale address shows once a probe that was sent after a proxy would have followed has failed too.
  const staleAtMs = (sinceMs = nowMs): number =>
    miss && miss.sentAtMs >= sinceMs + FOLLOW_MS ? nowMs : nowMs + FOLLOW_MS;

  const crash =
    newRelease &&
    isStarting &&
    diagnosis.kind !== "failing" &&
    subject.completes !== "yes" &&
    crashesAtStart(assessment);
  if (crash) return crash;
  if (diagnosis.kind === "failing") {
    // Docker calls a slow release unhealthy where it has no start period. It keeps its time all the same.
    const endMs = settledAtMs(subject.service, assessment, nowMs);
    if (!newRelease && isSlowToStart(subject.service, assessment, probes))
      return { ...diagnosis, dueMs: endMs };
    const mayBeSlow = miss || (probes.length === 0 && diagnosis.fault === "unhealthy");
    if (!newRelease || newRelease.failedBefore || !mayBeSlow || !isStarting || isOutOfTime) return diagnosis;
    const dueMs = path
      ? undefined
      : failedReleaseAtMs(subject.service, assessment, memory, newRelease, nowMs);
    return { ...diagnosis, dueMs: Math.min(dueMs ?? endMs, decideByMs ?? endMs, endMs) };
  }
  if (path) return path.stale ? { ...path, dueMs: staleAtMs(memory.pathSinceMs) } : path;
  if (miss) {
    const fault =
      directFault(probes, serving) ?? culpritFirst(urlFault(miss, probes, assessment), facts.direct);
    if (!isStarting) {
      const stale =
        facts.upstreamMoved && misses.every((each) => each.stage === "response" && isUnanswered(each));
      return stale ? { ...fault, stale, dueMs: staleAtMs(memory.failingSinceMs) } : fault;
    }
    const dueMs = isOutOfTime
      ? nowMs
      : newRelease && failedReleaseAtMs(subject.service, assessment, memory, newRelease, nowMs);
    if (dueMs === undefined)
      return diagnosis.kind === "starting"
        ? diagnosis
        : { kind: "starting", reason: `not ready yet: ${miss.detail}` };
    return { ...fault, dueMs: Math.min(dueMs, settledAtMs(subject.service, assessment, nowMs)) };
  }
  if (diagnosis.kind !== "starting") return withoutMisses(facts);
  const reason = `${diagnosis.reason}, and limits.run leaves no more time`;
  return isOutOfTime ? { kind: "failing", fault: "http", reason, targets: serving } : diagnosis;
}

function withoutMisses({ subject, assessment, probes, onProbation, nowMs }: CheckFacts): Diagnosis {
  const { diagnosis, serving } = assessment;
  const unmade = probes.find(({ verdict }) => verdict === "unknown");
  if (unmade)
    return {
      kind: "unknown",
      reason: `cannot observe: ${unmade.detail}`,
      passing: unmade.stage !== "response",
    };
  if (diagnosis.kind === "held" && needsProbes(assessment))
    return { kind: "healthy", reason: diagnosis.reason, partly: true };
  if (diagnosis.kind !== "healthy") return diagnosis;
  if (probes[0])
    return { kind: "healthy", reason: probes.length > 1 ? `${probes.length} checks pass` : probes[0].detail };

  const proofMs = Math.min(subject.service.settleMs ?? UNCHECKED_PROOF_MS, UNCHECKED_PROOF_MS);
  const unproven = serving.some(({ health, startedAtMs = 0 }) => !health && nowMs - startedAtMs < proofMs);
  return onProbation && unproven ? { kind: "starting", reason: "it has only just started" } : diagnosis;
}

function settledAtMs(service: Service, assessment: Assessment, nowMs: number): number {
  const settles = assessment.serving.map((container) => settleMsOf(service, container));
  return Math.max(nowMs, beganAtMs(assessment) + Math.max(0, ...settles));
}

function unlessLoadingForLong(diagnosis: Diagnosis, { assessment, probes, nowMs }: CheckFacts): Diagnosis {
  const forMs = nowMs - Math.max(beganAtMs(assessment), assessment.memory.passedAtMs ?? 0);
  if (diagnosis.kind !== "starting" || forMs < LONGEST_LOADING_MS) return diagnosis;
  if (!probes.some(({ verdict }) => verdict === "starting")) return diagnosis;
  const reason = `${diagnosis.reason}, and has not been ready for ${formatSpan(forMs)}`;
  return { kind: "failing", fault: "ambiguous", reason, targets: [] };
}
