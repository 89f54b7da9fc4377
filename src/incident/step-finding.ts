import type { Failing } from "../model/diagnosis.ts";
import type { Finding } from "../model/signal.ts";
import { SECOND } from "../model/time.ts";
import {
  type Decision,
  decide,
  poll,
  type Question,
  type Step,
  verifiedByMs,
  waitingSince,
} from "./decision.ts";
import { escalate } from "./escalation.ts";
import { countedTries, incidentIn, withRecord } from "./life-cycle.ts";
import { askPerson } from "./plan.ts";
import { repair } from "./step-failing.ts";
import { recover } from "./step-passing.ts";

/** How long a pass waits for a signal to recover. After that, later passes judge. */
const RECOVERY_WAIT_MS = 10 * SECOND;
/** A finding that is back within this many times its `for` was not cured, and its tries still count. */
const RELAPSE_SPANS = 4;

/** One finding of the slow pass, which has an incident of its own. It gets one try in a pass. */
export function stepFinding(step: Step, finding: Finding): Decision | Question {
  const { seen, progress, nowMs } = step;
  const { key, verdict, sentence, targets, watch } = finding;
  const { diagnosis, hold, subject } = seen;
  const standing = { state: "degraded", reason: sentence } as const;
  const failing: Failing = {
    kind: "failing",
    fault: "degraded",
    reason: sentence,
    targets,
    finding: { key, try: watch?.try ?? [] },
  };
  const isSound = diagnosis.kind === "healthy" && !diagnosis.partly;
  if (hold) return decide(step, standing);
  if (progress.stop) return escalate(step, failing, progress.stop);

  const isRestarting = diagnosis.kind === "starting" || diagnosis.kind === "suspect";
  if (isRestarting && nowMs < verifiedByMs(step)) return poll(step, standing, "start", true);
  if (progress.remaining && isSound) return repair(step, progress.remaining.failing);
  if (verdict === "clear" || verdict === "noted") return clear(step, finding);
  if (progress.actions.some(({ outcome }) => outcome === "done")) {
    const patienceMs = Math.min(subject.service.settleMs ?? RECOVERY_WAIT_MS, RECOVERY_WAIT_MS);
    const later = { ...standing, reason: `${progress.repairedFor}; a later pass will judge the remedy` };
    return isSound && nowMs - waitingSince(step, "signal") < patienceMs
      ? poll(step, later, "signal", true)
      : decide(step, later);
  }
  if (verdict === "found" && progress.actions.length === 0) {
    if (!watch?.try.length)
      return escalate(step, failing, askPerson("the policy names no remedy to try for this"));
    // While a replica is down, the samples no longer describe the service.
    if (isSound && !step.profile.refusal) return repair(step, failing);
  }
  const { gaveUp, told, soundSinceMs } = incidentIn(step) ?? {};
  return decide(step, {
    ...standing,
    stop: gaveUp?.stop ?? (told && !soundSinceMs ? "needs-human" : undefined),
  });
}

function clear(step: Step, { key, sentence, watch }: Finding): Decision {
  const { record, nowMs } = step;
  const attempts = countedTries(record, key, nowMs);
  const untilMs = (attempts.at(-1)?.atMs ?? 0) + RELAPSE_SPANS * (watch?.forMs ?? 0);
  const closed = recover(
    incidentIn(step)
      ? withRecord(step, { relapses: { ...record.relapses, [key]: { attempts, untilMs } } })
      : step,
    sentence,
  );
  const { cured, repairedFor = sentence } = closed.progress;
  return decide(
    closed,
    cured ? { state: "healed", reason: repairedFor } : { state: "healthy", reason: sentence },
  );
}
