import type { Diagnosis } from "../model/diagnosis.ts";
import type { ServiceRecord } from "../model/state.ts";
import { formatSpan, SECOND } from "../model/time.ts";
import { catchUp } from "./catch-up.ts";
import { LONGEST_WAIT_IN_PASS_MS } from "./check-history.ts";
import { DEFAULT_TOLERATE_MS } from "./condition.ts";
import {
  type Decision,
  decide,
  poll,
  type Question,
  REVISIT_MS,
  type Step,
  verifiedByMs,
  waitingSince,
} from "./decision.ts";
import { amend, incidentIn, openIncident } from "./life-cycle.ts";
import type { Observation, Profile } from "./observation.ts";
import { askedStartMs, beganAtMs } from "./readiness.ts";
import { stepFailing } from "./step-failing.ts";
import { stepFinding } from "./step-finding.ts";
import { announceStop, stepPassing } from "./step-passing.ts";
import { stepSwap } from "./step-swap.ts";

/** For how long the daemon looks often at a start that fails its checks. */
const CLOSE_WATCH_MS = 30 * SECOND;

/** The whole decision for one service, from one look. It changes nothing that it is given. */
export function step(
  record: Readonly<ServiceRecord>,
  seen: Observation,
  profile: Profile,
  nowMs: number,
): Decision | Question {
  const { subject, diagnosis, finding, hold, progress } = seen;
  const service = subject.service.name;
  const begun = catchUp({
    service,
    nowMs,
    record,
    audit: [],
    messages: [],
    wakes: [],
    seen,
    profile,
    progress,
  });
  if (finding) return stepFinding({ ...begun, key: finding.key }, finding);
  if (hold) return stepHeld(begun, hold);

  const swapping = stepSwap(begun);
  if (swapping) return swapping;
  if (diagnosis.kind === "healthy") return stepPassing(begun, diagnosis);
  if (diagnosis.kind === "failing") return stepFailing(begun, diagnosis);
  // What is left of a failed undoing would pass for an operator's stop or a deploy.
  if (diagnosis.kind === "held" && progress.undoFailed)
    return stepFailing(begun, {
      kind: "failing",
      fault: "ambiguous",
      reason: "a swap stopped halfway",
      targets: [],
    });
  return stepUndecided(begun, diagnosis);
}

/** A pause or a maintenance window: heal looks, and does nothing else. */
function stepHeld(step: Step, hold: string): Decision {
  const { diagnosis } = step.seen;
  if (diagnosis.kind === "healthy") return decide(step, { state: "held", reason: hold });
  const standing = { state: "held", reason: `${hold} (${diagnosis.reason})` } as const;
  const held = incidentIn(step)?.told ? step : amend(step, { state: "waiting" });
  const isUndecided = diagnosis.kind === "suspect" || diagnosis.kind === "starting";
  return step.profile.awaitsVerdict && isUndecided
    ? poll(held, standing, "verdict", true)
    : decide(held, standing);
}

/** A patient healthcheck may put a verdict off for many minutes. Beyond what was asked for, `page_after` still holds. */
function withOverdueStart(step: Step): Step {
  const { subject, assessment, probes, memory } = step.seen;
  const miss = probes.find(({ verdict }) => verdict === "fail");
  const sinceMs = Math.max(beganAtMs(assessment), memory.passedAtMs ?? 0);
  const patienceMs = Math.max(subject.service.pageAfterMs, askedStartMs(subject.service, assessment));
  if (!miss || incidentIn(step) || step.profile.faults || step.nowMs - sinceMs < patienceMs) return step;
  const reason = `not ready since its start: ${miss.detail}`;
  const { imageId } = assessment.containers[0] ?? {};
  return amend(openIncident(step, { fault: "http", reason, sinceMs, imageId }), { openedAtMs: sinceMs });
}

/** Neither passing nor failing, so the incident stays as it is. What is left to decide is when to look again. */
function stepUndecided(step: Step, diagnosis: Exclude<Diagnosis, { kind: "healthy" | "failing" }>): Decision {
  const { seen, profile, record, nowMs } = step;
  const { reason } = diagnosis;
  switch (diagnosis.kind) {
    case "suspect": {
      const leftMs = diagnosis.untilMs - nowMs;
      const standing = {
        state: "degraded",
        reason: `${reason}; tolerated for ${formatSpan(leftMs)} more`,
      } as const;
      return profile.awaitsVerdict || leftMs <= LONGEST_WAIT_IN_PASS_MS
        ? poll(step, standing, "tolerate", true, diagnosis.untilMs)
        : decide(step, standing, { againAtMs: nowMs + REVISIT_MS });
    }
    case "starting": {
      const standing = { state: "starting", reason } as const;
      const awaited = profile.awaitsVerdict === true || nowMs < verifiedByMs(step);
      const misses = seen.probes.some(({ verdict }) => verdict === "fail");
      const isSpared = seen.probes.length === 0 && seen.assessment.diagnosis.kind === "failing";
      return awaited || isSpared || (misses && nowMs - (seen.memory.failingSinceMs ?? 0) < CLOSE_WATCH_MS)
        ? poll(withOverdueStart(step), standing, "start", awaited)
        : decide(withOverdueStart(step), standing, { againAtMs: nowMs + REVISIT_MS });
    }
    case "held": {
      const standing = { state: "held", reason } as const;
      if (diagnosis.hold === "deploy" && profile.awaitsVerdict) return poll(step, standing, "deploy", true);
      const againAtMs = diagnosis.hold === "deploy" ? nowMs + REVISIT_MS : undefined;
      return decide(diagnosis.hold === "stopped" ? announceStop(step) : step, standing, { againAtMs });
    }
    case "unknown": {
      const standing = { state: "unknown", reason, stop: "unverified" } as const;
      // A name lookup that fails once is no reason to wake a person, so it is not noted yet.
      const patienceMs = Math.min(
        seen.subject.service.tolerateMs ?? DEFAULT_TOLERATE_MS,
        LONGEST_WAIT_IN_PASS_MS,
      );
      const mayPass = diagnosis.passing && record.last?.state !== "unknown";
      if (!mayPass || nowMs - waitingSince(step, "unknown") >= patienceMs) return decide(step, standing);
      const decision = poll(step, standing, "unknown", true);
      return { ...decision, record: { ...decision.record, last: record.last } };
    }
  }
}
