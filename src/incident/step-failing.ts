import type { Container } from "../model/container.ts";
import type { Failing } from "../model/diagnosis.ts";
import { crashedBeforeGrace } from "./container-history.ts";
import { type Decision, decide, type Question, type Step, withProgress } from "./decision.ts";
import { escalate, openFor } from "./escalation.ts";
import { amend, incidentIn, withRecord } from "./life-cycle.ts";
import { actionsFor, askPerson, planRepair, type Situation, type SwapTurn, type Try } from "./plan.ts";
import { isStandIn } from "./selection.ts";
import { withRejected } from "./service-history.ts";
import { awaitCanary, awaitDependencies, awaitProxy } from "./step-causes.ts";

/** The checks fail: find the cause first, then take the next rung of the ladder, or tell a person. */
export function stepFailing(step: Step, found: Failing): Decision | Question {
  const { profile, progress } = step;
  if (profile.faults && !profile.faults.includes(found.fault)) {
    const reason =
      step.record.last?.state === "failing" && incidentIn(step)?.told
        ? step.record.last.reason
        : found.reason;
    return decide(incidentIn(step)?.told ? step : amend(step, { state: "open" }), {
      state: "failing",
      reason,
    });
  }
  if (progress.stop) return escalate(step, found, progress.stop);
  if (profile.refusal) return escalate(step, found, askPerson(profile.refusal));

  const proxied = awaitProxy(step, found);
  if (proxied) return proxied;
  const failing = found.onward ?? found;
  const next = awaitDependencies(step, failing);
  if (!("seen" in next)) return next;
  return (
    awaitCanary(next, failing) ??
    repair(failing.fault === "unwanted" ? next : rejectRelease(next, failing), failing)
  );
}

/** Takes the next rung of the ladder, or escalates. */
export function repair(step: Step, failing: Failing): Decision | Question {
  const { seen, profile, progress, record, nowMs } = step;
  const { subject, policy, state, ownIds, facts, release } = seen;
  if (facts.rule === undefined) return { ask: "rule" };
  const situation: Situation = {
    ...{ service: subject.service, record, failing, policy, state, ownIds, nowMs },
    ...{ fallback: profile.fallback, mostRepairs: profile.mostRepairs, redeploy: profile.redeploy },
    repairsMade: progress.repairs,
    asked: !!profile.goBack,
    unproven: release?.unproven && !isBlameless(step, failing),
    rule: facts.rule ?? undefined,
  };
  let plan = nextReplica(step, situation) ?? planRepair(situation);
  let next = step;
  if (plan.kind === "swap") {
    if (!facts.swap) return { ask: "swap" };
    next = withProgress(step, { conditions: facts.swap.conditions });
    const swap = trySwap(plan, failing, facts.swap);
    plan = typeof swap === "string" ? planRepair({ ...situation, swapRefusal: swap }) : swap;
  }
  if (plan.kind === "escalate") return escalate(next, failing, plan);
  if (plan.kind === "swap") throw new Error("a refused swap was planned again");

  const { name, actions, reason, paid } = plan;
  const intent = { name, actions, reason, paid, failing };
  const rule =
    facts.rule && !incidentIn(next)?.rule
      ? { rule: { id: facts.rule.id, first: facts.rule.effect.first } }
      : {};
  const opened = amend(
    openFor(failing.fault === "unwanted" ? rejectRelease(next, failing) : next, failing),
    rule,
  );
  return decide(opened, { state: "failing", reason: failing.reason }, { intent });
}

/** One try covers every replica that needs it, one at a time. */
function nextReplica({ progress: { remaining } }: Step, situation: Situation): Try | undefined {
  const { failing } = situation;
  if (!remaining || remaining.failing.fault !== failing.fault) return undefined;
  const targets = failing.targets.filter(({ id }) => remaining.ids.includes(id));
  const actions = targets[0]
    ? actionsFor(remaining.name, { ...situation, failing: { ...failing, targets } })
    : [];
  const reason = `${failing.reason}; ${remaining.name}, the next replica`;
  return actions[0] && { kind: "repair", name: remaining.name, actions, reason, paid: true };
}

/** The swap, or why it cannot be made. */
function trySwap(
  { name, sameReleaseOnly }: SwapTurn,
  failing: Failing,
  { conditions, plan }: NonNullable<Step["seen"]["facts"]["swap"]>,
): Try | string {
  const against = conditions.find(({ holds }) => !holds);
  if (against || !plan) return `${name} is not possible (${against?.reason})`;
  if (sameReleaseOnly && failing.targets.length > 0 && !plan.swap.sameRelease)
    return "a spent budget is no reason to replace a release that has passed with an older one";
  const action = { kind: "swap", name, container: failing.targets[0], ...plan } as const;
  const reason = `${failing.reason}; ${name} to ${plan.swap.release}, its one try`;
  return { kind: "repair", name, actions: [action], reason };
}

/** It is down through no fault of its release: the engine restarted, or what it depends on was away. */
function isBlameless({ record }: Step, { fault, targets, interrupted }: Failing): boolean {
  const isExcused = ({ finishedAtMs }: Container): boolean =>
    !!finishedAtMs && crashedBeforeGrace([finishedAtMs], record.memory);
  return !!interrupted || (fault === "down" && targets.every(isExcused));
}

/** Notes a release that is at fault itself, so that it is neither gone back to nor given much time again. */
function rejectRelease(step: Step, failing: Failing): Step {
  const { fault, reason } = failing;
  const { release, assessment } = step.seen;
  if (!release || release.failedBefore || isBlameless(step, failing) || assessment.containers.some(isStandIn))
    return step;
  // A deploy that left a known-good release as it was says nothing against it.
  const hasFailed = !release.knownGood && (release.unproven || step.profile.awaitsVerdict);
  if (fault !== "unwanted" && (!hasFailed || fault === "path" || fault === "ambiguous")) return step;
  const entry = {
    kind: "release",
    service: step.service,
    text: `release ${release.id} is bad: ${reason}`,
  } as const;
  const { imageName, imageId } = assessment.containers[0] ?? {};
  const releases = withRejected(step.record.releases, {
    id: release.id,
    atMs: step.nowMs,
    reason,
    imageName,
    imageId,
  });
  return { ...withRecord(step, { releases }), audit: [...step.audit, entry] };
}
