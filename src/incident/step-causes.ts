import type { Failing } from "../model/diagnosis.ts";
import {
  type Decision,
  decide,
  type Question,
  REVISIT_MS,
  type Step,
  waking,
  withProgress,
} from "./decision.ts";
import { backAtMs, blockedBy, isSatisfied, ranWellWithout, type Wait } from "./dependencies.ts";
import { escalate } from "./escalation.ts";
import { FAULTS } from "./faults.ts";
import { amend, countedTries, incidentIn, withFreshTries, withHistory } from "./life-cycle.ts";
import { upstreamFault } from "./neighbours.ts";
import type { Neighbour } from "./observation.ts";
import { askPerson, planRepair } from "./plan.ts";

/** A dependent's healthcheck may report a dependency's outage this long after it is over. */
const RECENT_MS = 60_000;

/** Where the URL fails and the service answers directly, the proxy's ladder comes first. */
export function awaitProxy(step: Step, failing: Failing): Decision | Question | undefined {
  const { seen, service, nowMs } = step;
  const { proxy } = seen.facts;
  if (!failing.via) return undefined;
  if (proxy === undefined) return { ask: "proxy" };
  if (!proxy) return undefined;

  const { subject, record, assessment } = proxy;
  const failsItself =
    assessment.diagnosis.kind !== "healthy" ||
    proxy.probes.some((each) => each.containerId && each.verdict === "fail");
  if (failsItself && !isSatisfied(proxy, service)) return block(step, failing, proxy, "is behind");

  const plan = planRepair({
    ...{
      service: subject.service,
      record,
      policy: seen.policy,
      state: seen.state,
      ownIds: seen.ownIds,
      nowMs,
    },
    failing: upstreamFault(service, failing.reason, assessment.serving),
  });
  const isUnderRepair =
    ["acting", "verifying"].includes(record.incident?.state ?? "") && !record.incident?.soundSinceMs;
  if (!proxy.hold && (plan.kind === "repair" || isUnderRepair)) {
    const wait = {
      kind: "wait",
      on: failing.via,
      state: "failing",
      reason: `waits for ${failing.via}`,
    } as const;
    return waitFor(waking(step, proxy.busy ? [] : [failing.via]), failing, wait, true);
  }
  if (countedTries(record, undefined, nowMs).length > 0) return undefined;
  const obstacle = proxy.hold ? `it is ${proxy.hold}` : plan.kind === "escalate" && plan.reason;
  const reason = `the fault lies with its proxy ${failing.via}, which heal may not repair: ${obstacle}`;
  return escalate(step, { ...failing, targets: assessment.containers }, askPerson(reason));
}

/** A service that fails only because of another is left alone. Gives the step to go on with, if none is the cause. */
export function awaitDependencies(step: Step, failing: Failing): Step | Decision | Question {
  const { seen, service, record, nowMs } = step;
  const { dependencies } = seen.facts;
  const { memory } = record;
  // A release that Compose holds back never runs, so what it would need does not matter.
  const isHeldBack = failing.fault === "missing" && failing.targets.length > 0;
  if (FAULTS[failing.fault].explained || isHeldBack || seen.subject.needs.length === 0)
    return notWaiting(step);
  if (!dependencies) return { ask: "dependencies" };

  const unwell = dependencies.filter((each) => !isSatisfied(each, service));
  const blocker = unwell.find((each) => !ranWellWithout(memory, each, nowMs));
  if (blocker) return block(step, failing, blocker, "depends on");

  const incident = incidentIn(step);
  const spared = unwell[0]?.subject.service.name;
  // Tries that failed while a dependency was away prove nothing once it is back.
  const isRetried = incident?.triedWithout && !spared;
  const tried = amend(notWaiting(step), { ...(isRetried && withFreshTries(incident)), triedWithout: spared });

  const sinceMs = Math.min(nowMs - RECENT_MS, memory.failingSinceMs ?? nowMs);
  const isJustBack = dependencies.some((each) => backAtMs(each, seen, sinceMs) > (memory.graceFromMs ?? 0));
  const getsGrace = (memory.waitingSinceMs !== undefined || isJustBack) && !failing.stale;
  if (!getsGrace || failing.fault === "down" || failing.fault === "missing") return tried;
  // Its failure was probably the dependency's, so it gets time to pass by itself.
  const graced = withHistory(withProgress(tried, { verifyFromMs: nowMs }), {
    graceFromMs: nowMs,
    failingSinceMs: undefined,
  });
  const reason = `${failing.reason}; what it depends on has only just come back`;
  return decide(
    incident?.told ? graced : amend(graced, { state: "waiting" }),
    { state: "starting", reason },
    { againAtMs: nowMs, awaited: true },
  );
}

/** When most services fail at once the cause is probably shared, so they wait until one of them is cured. */
export function awaitCanary(step: Step, failing: Failing): Decision | Question | undefined {
  const { crowd } = step.seen.facts;
  if (!step.profile.canary || !FAULTS[failing.fault].whileRunning) return undefined;
  if (crowd === undefined) return { ask: "crowd" };
  if (!crowd?.others.includes(step.service)) return undefined;
  const reason = `most services fail together, so it waits until ${crowd.canary} is cured`;
  return waitFor(step, failing, { kind: "wait", on: crowd.canary, state: "failing", reason }, crowd.busy);
}

function block(step: Step, failing: Failing, blocker: Neighbour, relation: string): Decision | Question {
  const { seen, record, profile, nowMs } = step;
  const waitingSinceMs = record.memory.waitingSinceMs ?? nowMs;
  const waiting = withHistory(step, { waitingSinceMs });
  const plan = blockedBy(blocker, seen.subject.service, relation, waitingSinceMs, nowMs);
  if (plan.kind === "escalate") return escalate(waiting, failing, plan);

  const { subject, diagnosis, record: known } = blocker;
  // The fresh look may be the first to find it unwell.
  const isNews = subject.watched && !blocker.busy && !known.incident && !known.memory.failingSinceMs;
  const isUndecided = diagnosis.kind !== "failing";
  const awaited =
    blocker.busy ||
    (isNews && diagnosis.kind !== "starting" && diagnosis.kind !== "held") ||
    (!!profile.awaitsVerdict && isUndecided);
  return waitFor(
    waking(waiting, isNews && record.memory.waitingFor !== plan.on ? [plan.on] : []),
    failing,
    plan,
    awaited,
  );
}

function waitFor(step: Step, failing: Failing, { on, state, reason }: Wait, awaited: boolean): Decision {
  const waiting = withHistory(incidentIn(step)?.told ? step : amend(step, { state: "waiting" }), {
    waitingFor: on,
  });
  // The other's verdict wakes it. Where another run has that service, only a look can tell.
  const againAtMs = step.nowMs + (step.profile.awaitsVerdict ? REVISIT_MS / 10 : REVISIT_MS);
  return decide(
    waiting,
    { state, reason: `${failing.reason}; ${reason}` },
    { waitsFor: on, awaited, againAtMs },
  );
}

function notWaiting(step: Step): Step {
  return withHistory(step, { waitingSinceMs: undefined, waitingFor: undefined });
}
