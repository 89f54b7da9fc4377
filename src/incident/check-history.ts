import { allPass, type Diagnosis, type ProbeResult, type ServiceHistory } from "../model/diagnosis.ts";
import type { Service } from "../model/policy.ts";
import { SECOND } from "../model/time.ts";
import type { Assessment } from "./assessment.ts";
import { WARM_UP_MS } from "./readiness.ts";
import { isStandIn, releaseKey } from "./selection.ts";

/** A longer `tolerate` is counted across passes, so that no pass sits waiting for it. */
export const LONGEST_WAIT_IN_PASS_MS = 30 * SECOND;
/** With no check at all, running for this long has to do as proof. */
export const UNCHECKED_PROOF_MS = 3 * SECOND;

/** Notes the verdict, once the pages have had their say too. `before` is the history from before this look. */
export function withVerdict(
  memory: ServiceHistory,
  before: ServiceHistory,
  diagnosis: Diagnosis,
  {
    assessment: { serving },
    probes,
    nowMs,
  }: { assessment: Assessment; probes: ProbeResult[]; nowMs: number },
): ServiceHistory {
  if (diagnosis.kind === "failing") return { ...memory, failedAtMs: nowMs, answersSinceMs: undefined };
  const [first] = serving;
  const ageMs = nowMs - (first?.startedAtMs ?? 0);
  const warmedUp = !before.pathSinceMs && nowMs - (before.wrongSinceMs ?? nowMs) >= WARM_UP_MS;
  const startedAtOnce =
    first && !isStandIn(first) && releaseKey(first) !== memory.passedRelease && ageMs < 2 * WARM_UP_MS;
  const warmsUp = warmedUp || (memory.warmsUp && !startedAtOnce) || undefined;
  // The checks pass before Docker's healthcheck does, and by then the wrong answers are forgotten.
  const answers = allPass(probes);
  const answersSinceMs = answers ? (memory.answersSinceMs ?? nowMs) : undefined;
  if (diagnosis.kind !== "healthy") return { ...memory, answersSinceMs, ...(answers && { warmsUp }) };
  const isProven =
    first && !isStandIn(first) && (probes.length > 0 || first.health || ageMs >= UNCHECKED_PROOF_MS);
  const passedRelease = isProven ? releaseKey(first) : memory.passedRelease;
  const dockerProbes = probes.length > 0 ? [] : serving.flatMap(({ health }) => health?.probes.at(-1) ?? []);
  return {
    ...memory,
    answersSinceMs,
    passedAtMs: nowMs,
    passedRelease,
    provenAtMs: dockerProbes.every(({ passed }) => passed)
      ? Math.min(nowMs, ...dockerProbes.map(({ startedAtMs }) => startedAtMs))
      : memory.provenAtMs,
    recoveredAtMs: (memory.failedAtMs ?? 0) > (memory.passedAtMs ?? 0) ? nowMs : memory.recoveredAtMs,
    warmsUp,
    waitingSinceMs: undefined,
    waitingFor: undefined,
  };
}

/** A miss in an earlier pass says nothing about the time in between, unless a person already knows of it. */
export function carriedOver(memory: ServiceHistory, service: Service, escalated: boolean): ServiceHistory {
  const carriesOver = escalated || (service.tolerateMs ?? 0) > LONGEST_WAIT_IN_PASS_MS;
  return carriesOver
    ? memory
    : { ...memory, failingSinceMs: undefined, wrongSinceMs: undefined, pathSinceMs: undefined };
}
