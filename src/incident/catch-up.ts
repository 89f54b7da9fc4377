import { incidentsOf } from "../model/state.ts";
import { isOwnRestart } from "./container-history.ts";
import { type Step, waking } from "./decision.ts";
import { amend, audited, resumeRepairs, type Update, withRecord } from "./life-cycle.ts";
import { containersOf } from "./selection.ts";
import { hasNewRelease, newVerdicts } from "./service-history.ts";

/** Brings the record up to date with a look, before anything is decided on it. */
export function catchUp(step: Step): Step {
  const { record, seen } = step;
  const verdicts = newVerdicts(step.service, record.memory, seen.memory);
  let next: Step = { ...withRecord(step, { memory: seen.memory }), audit: verdicts };
  if (hasLostAction(step)) {
    const text = `its outcome was never seen; now: ${seen.diagnosis.reason}`;
    const entry = { kind: "outcome", action: record.unfinished?.action, outcome: "unknown", text } as const;
    next = withRecord(audited(next, entry), { unfinished: undefined });
    if (record.incident?.state === "acting") next = amend(next, { state: "verifying" });
  }
  // A replacement that Compose has only just created counts too: by the next look it is no longer new.
  const versions = containersOf(seen.subject.service.selector, seen.assessment.snapshot).filter(
    ({ id }) => seen.memory.sightings?.[id],
  );
  if (incidentsOf(record).length > 0 && hasNewRelease(record, versions)) next = noteNewRelease(next);

  // A restart cuts off those that share its network, and may leave a proxy with an old address.
  const earlier = record.memory.sightings;
  const startedAnew = earlier && seen.assessment.serving.some(({ id, run }) => earlier[id]?.run !== run);
  const hasMoved = seen.memory.movedAtMs !== record.memory.movedAtMs;
  return startedAnew || hasMoved ? waking(next, [...seen.dependents.keys()]) : next;
}

export function noteNewRelease<U extends Update>(update: U): U {
  const text = "a new release: repairs may start again";
  return incidentsOf(update.record).reduce<U>(
    (each, { id }) => audited(each, { kind: "resumed", incident: id, text }),
    { ...update, record: resumeRepairs(update.record, { swapOwed: undefined, replaced: undefined }) },
  );
}

/** Nobody else has the claim, so an action in the journal is this run's, or that of a run that died. */
function hasLostAction({ record: { unfinished }, seen, progress, nowMs }: Step): boolean {
  if (!unfinished || unfinished.atMs === progress.journalledAtMs) return false;
  const isStillStopping = seen.assessment.containers.some(
    (container) =>
      container.status === "running" &&
      isOwnRestart(container, unfinished, nowMs) &&
      seen.memory.sightings?.[container.id]?.stopSignalAtMs,
  );
  return !isStillStopping && seen.assessment.diagnosis.kind !== "unknown";
}
