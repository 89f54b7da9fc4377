import type { Diagnosis } from "../model/diagnosis.ts";
import type { Incident } from "../model/incident.ts";
import { EXPIRES, VOLUMES_OF } from "../model/labels.ts";
import { isSwapAction, type Swap } from "../model/release.ts";
import {
  type Decision,
  decide,
  type Question,
  type Standing,
  type Step,
  waking,
  withProgress,
} from "./decision.ts";
import { cureOf } from "./journal.ts";
import {
  amend,
  audited,
  closeIncident,
  incidentIn,
  mustStaySound,
  openIncident,
  tell,
  withFreshTries,
  withHistory,
  withRecord,
} from "./life-cycle.ts";
import { proxiesOf } from "./proxies.ts";
import { stoppedRuns } from "./removal.ts";
import { isStandIn, isUp, leftoversOf, releaseKey } from "./selection.ts";
import { tryOnce } from "./step-swap.ts";
import {
  askedStandInText,
  askedText,
  closingText,
  nextAfterStandIn,
  standInText,
  stoppedText,
} from "./wording.ts";

type Passing = Extract<Diagnosis, { kind: "healthy" }>;

/** The checks pass. */
export function stepPassing(step: Step, { reason, partly }: Passing): Decision | Question {
  if (step.seen.assessment.containers.some(isStandIn)) return stepFallback(step);
  const clearing = clearLeftovers(step);
  if (clearing) return clearing;

  const next = refillBudget(recover(partly ? announceStop(step) : step, reason));
  const { cured, repairedFor = reason } = next.progress;
  if (cured) return decide(next, { state: "healed", reason: repairedFor });
  const obstacle = next.record.releases?.warned.recording;
  if (partly) return decide(next, { state: "held", reason });
  return decide(next, obstacle ? { state: "degraded", reason: obstacle } : { state: "healthy", reason });
}

/** Closes the incident, unless it has been flapping and has yet to stay sound. */
export function recover(step: Step, reason: string): Step {
  const { service, seen, nowMs } = step;
  const incident = incidentIn(step);
  if (!incident) return step;
  const curedBy = incident.soundSinceMs ? undefined : cureOf(incident);
  let next = withProgress(withAffected(step), {
    cured: step.progress.cured || (!!curedBy && step.progress.repairs > 0),
  });
  if (!incident.soundSinceMs) {
    next = waking(next, [...seen.dependents.keys(), ...proxiesOf(seen.subject)]);
    if (curedBy === "restart") next = withHistory(next, { restartedAtMs: incident.attempts.at(-1)?.atMs });
    if (curedBy && incident.canary) next = withHistory(next, { canaryCuredAtMs: nowMs });
  }

  const soundSinceMs = Math.min(incident.soundSinceMs ?? nowMs, nowMs);
  if (mustStaySound(incident, soundSinceMs, nowMs))
    return amend(next, { ...withFreshTries(incidentIn(next) ?? incident), state: "verifying", soundSinceMs });
  const text = closingText(
    service,
    incidentIn(next) ?? incident,
    reason,
    curedBy,
    servingSinceMs(step, incident),
  );
  return closeIncident(next, text, curedBy);
}

/** It is back once heal's own checks pass, or from its start if nothing checks it. heal says so only later. */
function servingSinceMs(
  { seen: { probes, assessment, memory }, key, nowMs }: Step,
  { openedAtMs, standInSinceMs }: Incident,
): number {
  const { answersSinceMs = 0 } = memory;
  const startedAtMs = Math.max(0, ...assessment.serving.map((each) => each.startedAtMs ?? 0));
  // The checks passed before too, on the stand-in.
  if (standInSinceMs !== undefined) return Math.min(Math.max(startedAtMs, standInSinceMs), nowMs);
  if (key === undefined && answersSinceMs > openedAtMs) return Math.min(answersSinceMs, nowMs);
  const isChecked = key !== undefined || probes.length > 0 || assessment.serving.some(({ health }) => health);
  return isChecked || startedAtMs < openedAtMs ? nowMs : Math.min(startedAtMs, nowMs);
}

/** Names the services that wait for this one and, until a person has been told, those that fail beside it. */
export function withAffected(step: Step, others: string[] = []): Step {
  const incident = incidentIn(step);
  if (!incident || step.key !== undefined) return step;
  const dependents = [...step.seen.dependents].flatMap(([name, { memory }]) =>
    memory.waitingFor === step.service || (!incident.told && memory.failingSinceMs) ? [name] : [],
  );
  return amend(step, { affected: [...new Set([...incident.affected, ...others, ...dependents])] });
}

/** Says once that an operator has stopped a container. */
export function announceStop(step: Step): Step {
  const { seen, record, service } = step;
  const stopped = stoppedRuns(seen.memory, seen.assessment.containers);
  if (stopped.every((run) => record.toldStop?.includes(run))) return step;
  return tell(
    withRecord(step, { toldStop: stopped.join() }),
    "notice",
    stoppedText(service, seen.diagnosis.reason),
  );
}

/** A stand-in serves. A person is told so, and once more when it expires. It is never taken down for that. */
function stepFallback(step: Step): Decision | Question {
  const { service, seen, nowMs } = step;
  const container = seen.assessment.containers.find(isStandIn);
  const expiresAtMs = Date.parse(container?.labels[EXPIRES] ?? "");
  const known = incidentIn(step);
  const standIn = known?.standIn && nowMs >= expiresAtMs ? "expired" : (known?.standIn ?? "told");
  const asked = seen.swap?.askedBy && askedText(seen.swap.askedBy);
  const cause = asked || (known?.replaced?.reason ?? known?.reason ?? "what was deployed did not pass");
  const standing = {
    state: "emergency",
    reason: `a known-good release stands in: ${cause}`,
    stop: asked ? undefined : "needs-human",
  } as const;

  const opened = known ? step : openIncident(step, { fault: "down", reason: cause });
  const { attempts = [], countFrom = 0 } = incidentIn(opened) ?? {};
  // The stand-in may be started and restarted like any container, but the swap stays used.
  const swapped = attempts.findLastIndex(({ action }) => isSwapAction(action));
  const serving = amend(opened, {
    state: "fallback",
    reason: cause,
    standIn,
    standInSinceMs: known?.standInSinceMs ?? container?.startedAtMs,
    standInUntilMs: expiresAtMs || undefined,
    countFrom: Math.max(countFrom, swapped),
    told: undefined,
    gaveUp: undefined,
    next: nextAfterStandIn(seen.assessment.containers),
  });
  const incident = incidentIn(serving);
  if (seen.swap && asked) return tellOfAsked(serving, seen.swap, known, standing);
  // After word that the stand-in failed too, a person has to hear that it serves again.
  if (!incident || (standIn === known?.standIn && !known.told)) return decide(serving, standing);
  const { companions } = seen.facts;
  if (!companions) return { ask: "companions" };

  const { release = "a known-good release", notes } = seen.swap ?? {};
  const expired = standIn === "expired";
  const text = standInText({ service, incident, release, notes, companions, expiresAtMs, expired });
  const next = waking(serving, [...seen.dependents.keys(), ...companions.map(({ name }) => name)]);
  return decide(tell(audited(next, { kind: "escalated", text }), "escalated", text), standing);
}

/** Whoever has asked for the rollback needs no call. A call that was made before is ended, and so are its reminders. */
function tellOfAsked(
  step: Step,
  swap: Swap,
  known: Incident | undefined,
  standing: Standing,
): Decision | Question {
  const { standIn } = incidentIn(step) ?? {};
  const ended = { escalatedAtMs: undefined, reminders: undefined, downSinceMs: undefined, pages: undefined };
  const next = amend(step, { fault: "unwanted", ...ended });
  if (
    known?.standIn === standIn &&
    known?.fault === "unwanted" &&
    known.state !== "verifying" &&
    !known.escalatedAtMs
  )
    return decide(next, standing);
  const { companions } = step.seen.facts;
  if (!companions) return { ask: "companions" };
  const advice = nextAfterStandIn(step.seen.assessment.containers);
  const text = askedStandInText(step.service, swap, companions, standIn === "expired", advice);
  const woken = waking(next, [...step.seen.dependents.keys()]);
  const told = known?.escalatedAtMs
    ? tell(audited(woken, { kind: "notice", text }), "resolved", text)
    : tell(woken, "notice", text);
  return decide(told, standing);
}

/** Once what was deployed in the stand-in's place has passed. */
function clearLeftovers(step: Step): Decision | undefined {
  const { subject, assessment, swap } = step.seen;
  const { listed } = assessment.snapshot;
  const guards = swap ? listed.filter(({ labels }) => labels[VOLUMES_OF] === step.service) : [];
  const leftovers = [...leftoversOf(subject.service.selector, listed), ...guards].filter(
    (each) => !isUp(each),
  );
  if (!swap && leftovers.length === 0) return undefined;
  const action = { kind: "clear-leftovers", leftovers, withJournal: true } as const;
  return tryOnce(step, action, "a deploy has taken the stand-in's place");
}

/** Budgets belong to a release, so one that passes its deploy does not pay for the repairs of the one before it. */
function refillBudget(step: Step): Step {
  const { record, seen, profile } = step;
  const [container] = seen.assessment.containers;
  if (!profile.awaitsVerdict || !container || record.repairedRelease === releaseKey(container)) return step;
  const repairsAtMs = record.repairsAtMs.filter((atMs) => atMs >= container.createdAtMs);
  if (repairsAtMs.length === record.repairsAtMs.length) return step;
  const text = "a new release has passed its deploy: its budget starts afresh";
  return withRecord(audited(step, { kind: "resumed", text, data: { budgetFromMs: container.createdAtMs } }), {
    repairsAtMs,
  });
}
