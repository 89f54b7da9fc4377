import type { Diagnosis, Failing, ProbeResult, ServiceHistory } from "../model/diagnosis.ts";
import type { PageCheck, PageResult } from "../model/page.ts";
import type { HttpCheck, Service } from "../model/policy.ts";
import { SECOND } from "../model/time.ts";
import type { Assessment } from "./assessment.ts";
import { DEFAULT_TOLERATE_MS, settleMsOf } from "./condition.ts";
import { directFault, sparingLoading } from "./direct-checks.ts";
import { sparingDrained } from "./draining.ts";

export interface Observation {
  service: Service;
  assessment: Assessment;
  probes: ProbeResult[];
  /** It was just repaired or has an open incident, so merely running for an instant proves nothing. */
  onProbation: boolean;
  nowMs: number;
}

/** A longer `tolerate` is counted across passes, so that no pass sits on the lock for it. */
export const LONGEST_WAIT_IN_PASS_MS = 30 * SECOND;
const UNCHECKED_PROOF_MS = 3 * SECOND;

/** Where the engine's word already decides, a probe could only delay the repair. */
export function needsProbes({ diagnosis, serving }: Assessment): boolean {
  if (diagnosis.kind === "held") return diagnosis.hold === "stopped" && serving.length > 0;
  return diagnosis.kind !== "failing" && serving.length > 0;
}

/** Joins the engine's word with the HTTP checks, and gives a failing check its time. */
export function diagnose(observation: Observation): { diagnosis: Diagnosis; memory: ServiceHistory } {
  const { service, assessment, nowMs } = observation;
  const { memory } = assessment;
  const { probes } = observation;
  const undrained = sparingDrained(withProbes(observation), probes, assessment.serving, service, nowMs);
  const found = sparingLoading(undrained, probes);
  const fails = found.kind === "failing" || observation.probes.some(({ verdict }) => verdict === "fail");
  const failingSinceMs = fails ? Math.max(memory.failingSinceMs ?? nowMs, beganAtMs(assessment)) : undefined;
  const passedAtMs = found.kind === "healthy" ? nowMs : memory.passedAtMs;
  const waitingSinceMs = found.kind === "healthy" ? undefined : memory.waitingSinceMs;
  const updated = { ...memory, failingSinceMs, passedAtMs, waitingSinceMs };
  if (found.kind !== "failing" || failingSinceMs === undefined) return { diagnosis: found, memory: updated };

  const probed = observation.probes.length > 0 && assessment.diagnosis.kind !== "failing";
  const tolerateMs = probed
    ? (service.tolerateMs ?? DEFAULT_TOLERATE_MS)
    : found.fault === "unhealthy"
      ? service.tolerateMs
      : 0;
  const untilMs = failingSinceMs + (tolerateMs ?? 0);
  // One miss is never enough, however short `tolerate` is.
  const isSuspect = nowMs < untilMs || (probed && memory.failingSinceMs === undefined);
  if (isSuspect) return { diagnosis: { kind: "suspect", reason: found.reason, untilMs }, memory: updated };
  return { diagnosis: found, memory: { ...updated, failedAtMs: nowMs } };
}

/** What the pages add to a service that has passed everything else. A take is retaken before it fails. */
export function withPages(healthy: Diagnosis, pages: PageResult[], { serving }: Assessment): Diagnosis {
  const broken = pages.find(({ verdict }) => verdict === "fail");
  if (broken) return { kind: "failing", fault: "page", reason: broken.detail, targets: serving };
  const unseen = pages.find(({ verdict }) => verdict === "unknown");
  if (unseen) return { kind: "unknown", reason: `cannot observe: ${unseen.detail}` };
  return pages.length > 0 ? { ...healthy, reason: pages.map(({ detail }) => detail).join("; ") } : healthy;
}

/** Whether a page's server answers at all is asked without a browser, and judged like any other probe. */
export function reachabilityOf({ url, headers, address, timeoutMs }: PageCheck): HttpCheck {
  return { url, headers, address, timeoutMs, status: "any answer" };
}

/** A miss in an earlier pass says nothing about the time in between, unless a person already knows of it. */
export function carriedOver(memory: ServiceHistory, service: Service, escalated: boolean): ServiceHistory {
  const carriesOver = escalated || (service.tolerateMs ?? 0) > LONGEST_WAIT_IN_PASS_MS;
  return carriesOver ? memory : { ...memory, failingSinceMs: undefined };
}

function withProbes(observation: Observation): Diagnosis {
  const { service, assessment, probes, nowMs } = observation;
  const { diagnosis, serving, memory } = assessment;
  if (diagnosis.kind === "failing" || diagnosis.kind === "starting") return diagnosis;

  const failed = probes.filter(({ verdict }) => verdict === "fail");
  const miss = failed.find(({ stage }) => stage === "response") ?? failed[0];
  if (miss) {
    const began = beganAtMs(assessment);
    const settleMs = Math.max(...serving.map((container) => settleMsOf(service, container)));
    const isYoung = nowMs - began < settleMs && (memory.passedAtMs ?? 0) < began;
    return isYoung
      ? { kind: "starting", reason: `not ready yet: ${miss.detail}` }
      : (directFault(probes, serving) ?? probeFault(miss, assessment));
  }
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
    return {
      kind: "healthy",
      reason: probes.length > 1 ? `${probes.length} checks pass` : probes[0].detail,
    };

  const proofMs = Math.min(service.settleMs ?? UNCHECKED_PROOF_MS, UNCHECKED_PROOF_MS);
  const unproven = serving.some(({ health, startedAtMs = 0 }) => !health && nowMs - startedAtMs < proofMs);
  return observation.onProbation && unproven
    ? { kind: "starting", reason: "it has only just started" }
    : diagnosis;
}

function probeFault({ stage, detail, port }: ProbeResult, { diagnosis, serving }: Assessment): Failing {
  if (diagnosis.kind === "held") {
    return {
      kind: "failing",
      fault: "ambiguous",
      reason: `${detail}, while ${diagnosis.reason}`,
      targets: [],
    };
  }
  const vouched = serving.every(({ health }) => health?.status === "healthy");
  const ownsPort = serving.some(({ ports }) => ports.some(({ hostPort }) => hostPort === port));
  if (stage !== "response" && (vouched || (stage === "tls" && !ownsPort))) {
    const sound = vouched ? "Docker's healthcheck passes" : "the container runs";
    return {
      kind: "failing",
      fault: "path",
      reason: `${detail}, although ${sound}`,
      targets: [],
      closedPort: stage === "connect" ? port : undefined,
    };
  }
  return { kind: "failing", fault: "http", reason: `unhealthy: ${detail}`, targets: serving };
}

/** When the service last had a fresh start of any kind. */
function beganAtMs({ serving, memory }: Assessment): number {
  return Math.max(memory.graceFromMs ?? 0, ...serving.map(({ startedAtMs = 0 }) => startedAtMs));
}
