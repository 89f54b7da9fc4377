import type { Failing } from "../model/diagnosis.ts";
import type { Incident } from "../model/incident.ts";
import { type Decision, decide, type Question, type Step, withProgress } from "./decision.ts";
import { FAULTS } from "./faults.ts";
import { closestLesson } from "./lessons.ts";
import { amend, audited, incidentIn, judgeRule, openIncident, tell } from "./life-cycle.ts";
import { failingSince } from "./look.ts";
import type { Escalation } from "./plan.ts";
import { symptomOf } from "./rules.ts";
import { withAffected } from "./step-passing.ts";
import { escalationText, nextSteps, stopText } from "./wording.ts";

/** The incident for this failure, with the services that it concerns. */
export function openFor(step: Step, { fault, reason }: Failing): Step {
  const { memory, assessment, facts } = step.seen;
  const { containers } = assessment;
  const { diagnosis } = step.seen;
  const sinceMs =
    step.key === undefined ? failingSince({ diagnosis, memory, containers, nowMs: step.nowMs }) : undefined;
  const opened = openIncident(step, { fault, reason, sinceMs, imageId: containers[0]?.imageId });
  const others = facts.crowd?.canary === step.service ? facts.crowd.others : undefined;
  const named = [...(others ?? []), ...(facts.context?.failingDependents ?? [])];
  return withAffected(others ? amend(opened, { canary: true }) : opened, named);
}

/** heal stops here, for now or for good. A person is told once. */
export function escalate(step: Step, failing: Failing, escalation: Escalation): Decision | Question {
  const { service, seen, nowMs } = step;
  const { stop, reason, final, resumesAtMs } = escalation;
  const known = incidentIn(step);
  // The service behind it goes on from here, and calls a person if that is in vain too.
  if (failing.fault === "upstream") {
    const standing = { state: "degraded", reason: `${failing.reason}; ${reason}` } as const;
    return decide(amend(step, { state: "waiting" }), standing);
  }
  // Whoever asked for the rollback reads this, and the service itself may be well.
  if (failing.fault === "unwanted" && step.profile.goBack)
    return decide(step, { state: "failing", reason, stop });
  const [container] = seen.assessment.containers;
  const isUp = !FAULTS[failing.fault].down;
  const event = eventFor(known, isUp, container?.imageId);
  if (event && !seen.facts.context) return { ask: "context" };

  const why = stopText(escalation);
  const next = nextSteps(service, failing, escalation, container?.name);
  const gaveUp = known?.gaveUp ?? (final ? { stop, reason } : undefined);
  const state = resumesAtMs === undefined ? "escalated" : "waiting";
  let told = amend(openFor(step, failing), { state, gaveUp, told: why, next });
  if (final) told = judgeRule(told, undefined);
  const incident = incidentIn(told) as Incident;
  if (event || gaveUp !== known?.gaveUp) {
    const earlier = closestLesson(seen.state.lessons, service, symptomOf(failing), incident);
    const text = escalationText({ service, incident, why, next, earlier, log: seen.facts.context?.log });
    told = audited(told, { kind: "escalated", text, data: { why, gaveUp } });
    if (event) {
      const word = { toldWhileUp: isUp, toldImage: container?.imageId, escalatedAtMs: nowMs };
      told = tell(amend(told, word), event, text);
      // The message has told of the undoing, as its reason.
      if (step.progress.stop === escalation) told = withProgress(told, { untold: undefined });
    }
  }
  const standing = { state: "failing", reason: `${failing.reason}; stopped because ${why}`, stop } as const;
  return decide(told, standing, { againAtMs: resumesAtMs });
}

/** The message that is due, if a person has something new to hear. */
function eventFor(
  known: Incident | undefined,
  isUp: boolean,
  imageId: string | undefined,
): "escalated" | "reminder" | undefined {
  if (!known) return "escalated";
  const { told, escalatedAtMs = 0, handled, standIn, gaveUp, attempts, toldImage } = known;
  // After word that heal was still trying, that it has stopped is a follow-up.
  if (!told) return escalatedAtMs && !handled && !standIn ? "reminder" : "escalated";
  // A container that is merely replaced is no news. Vain tries on it are, and so is another image.
  const wasTriedAnew = handled && !gaveUp && (attempts.at(-1)?.atMs ?? 0) > escalatedAtMs;
  if (wasTriedAnew || (toldImage && imageId && toldImage !== imageId)) return "escalated";
  return known.toldWhileUp && !isUp ? "reminder" : undefined;
}
