import type { Failing } from "../model/diagnosis.ts";
import { formatSpan } from "../model/time.ts";
import {
  type Decision,
  decide,
  type Question,
  REVISIT_MS,
  type Step,
  waitingSince,
  waking,
  withProgress,
} from "./decision.ts";
import {
  asStarting,
  backAtMs,
  blockedBy,
  failsItself,
  isBrokenAt,
  isSatisfied,
  ranWellWithout,
  type Wait,
} from "./dependencies.ts";
import { escalate } from "./escalation.ts";
import { FAULTS } from "./faults.ts";
import { amend, incidentIn, withFreshTries, withHistory } from "./life-cycle.ts";
import { mayHaveLostUpstream, upstreamFault } from "./neighbours.ts";
import type { Neighbour } from "./observation.ts";
import { askPerson, planRepair, triesAgainst } from "./plan.ts";
import { proxiesOf } from "./proxies.ts";

/** A dependent's healthcheck may report a dependency's outage this long after it is over. */
const RECENT_MS = 60_000;
/** A proxy is woken no more often than this, or the two would wake each other without a pause. */
const WAKE_EVERY_MS = 250;

/** Where the URL fails and the service answers directly, the proxy's ladder comes first. */
export function awaitProxy(step: Step, failing: Failing): Decision | Question | undefined {
  const { seen, service, nowMs } = step;
  const { proxy } = seen.facts;
  if (!failing.via) return undefined;
  if (proxy === undefined) return { ask: "proxy" };
  if (!proxy) return undefined;

  const { subject, record, assessment } = proxy;
  const upstream = upstreamFault(seen, proxy);
  const plan = planRepair({
    ...{
      service: subject.service,
      record,
      policy: seen.policy,
      state: seen.state,
      ownIds: seen.ownIds,
      nowMs,
    },
    failing: upstream,
  });
  const isMendable = plan.kind === "repair" && !proxy.hold && mayHaveLostUpstream(proxy);
  const isStarting = assessment.diagnosis.kind === "starting";
  if (failsItself(proxy) && !isSatisfied(proxy, service) && (isStarting || !isMendable))
    return block(step, failing, proxy, "is behind");

  // Nobody is called for the proxy's part, so this one has to call if that takes too long.
  const sinceMs = waitingSince(step, "proxy");
  const timed = withProgress(step, { wait: { on: "proxy", sinceMs } });
  const isOverdue = nowMs - sinceMs >= seen.subject.service.pageAfterMs;
  const isUnderRepair =
    ["acting", "verifying"].includes(record.incident?.state ?? "") && !record.incident?.soundSinceMs;
  if (isMendable || (!proxy.hold && isUnderRepair)) {
    const isRested = Math.abs(nowMs - (record.last?.atMs ?? 0)) >= WAKE_EVERY_MS;
    const woken = waking(timed, !proxy.busy && isRested ? [failing.via] : []);
    if (isOverdue && !record.incident?.escalatedAtMs) {
      const reason = `the fault lies with its proxy ${failing.via}, which heal has not mended in ${formatSpan(nowMs - sinceMs)}`;
      return escalate(woken, failing, { ...askPerson(reason), cause: failing.via });
    }
    const wait = {
      kind: "wait",
      on: failing.via,
      state: "failing",
      reason: `waits for ${failing.via}`,
    } as const;
    const decision = waitFor(woken, failing, wait, true);
    return proxy.busy || isRested ? decision : { ...decision, againAtMs: nowMs + WAKE_EVERY_MS };
  }
  const cause = plan.kind === "escalate" ? plan.cause : undefined;
  const staysAway = subject.absent?.some(({ name, stays }) => name === cause && stays);
  if (cause && !proxy.hold && !staysAway && !isOverdue && !incidentIn(step)?.told) {
    const reason = `its proxy ${failing.via} is restarted once ${cause} is back`;
    return waitFor(timed, failing, { kind: "wait", on: cause, state: "failing", reason }, true);
  }
  if (!cause && triesAgainst(record, upstream, nowMs).length > 0) return undefined;
  const obstacle = proxy.hold
    ? `it is ${proxy.hold}`
    : plan.kind === "escalate"
      ? plan.reason
      : assessment.diagnosis.reason;
  const reason = `the fault lies with its proxy ${failing.via}, which heal may not repair: ${obstacle}`;
  return escalate(step, { ...failing, targets: assessment.containers }, { ...askPerson(reason), cause });
}

/** A service that fails only because of another is left alone. Gives the step to go on with, if none is the cause. */
export function awaitDependencies(step: Step, failing: Failing): Step | Decision | Question {
  const { seen, service, record, nowMs } = step;
  const { dependencies } = seen.facts;
  const { memory } = record;
  // A release that Compose holds back never runs, so what it would need does not matter.
  const isHeldBack = failing.fault === "missing" && failing.targets.length > 0;
  const standsAlone = seen.subject.needs.length === 0 && seen.dependents.size === 0;
  if (FAULTS[failing.fault].explained || isHeldBack || standsAlone) return notWaiting(step);
  if (!dependencies) return { ask: "dependencies" };

  const hasExited = failing.fault === "down" || failing.fault === "crash-loop";
  const unwell = dependencies
    .map((each) => (hasExited && seen.release?.unproven ? asStarting(each, seen, nowMs) : each))
    .filter((each) => !isSatisfied(each, service));
  const blocker = unwell.find((each) => !ranWellWithout(memory, each, nowMs));
  if (blocker) return block(step, failing, blocker, "depends on");

  const incident = incidentIn(step);
  const spared = unwell[0]?.subject.service.name;
  // Tries that failed while a dependency was away prove nothing once it is back.
  const isRetried = incident?.triedWithout && !spared;
  const tried = amend(notWaiting(step), { ...(isRetried && withFreshTries(incident)), triedWithout: spared });

  const sinceMs = Math.min(nowMs - RECENT_MS, memory.failingSinceMs ?? nowMs);
  const isJustBack = dependencies.some((each) => backAtMs(each, seen, sinceMs) > (memory.graceFromMs ?? 0));
  const isStale = failing.stale || dependencies.some((each) => isBrokenAt(each, service));
  // A proxy that was away explains a missing answer, but no wrong one.
  const isUnexplained = !!memory.wrongSinceMs && proxiesOf(seen.subject).includes(memory.waitingFor ?? "");
  const hasWaited = memory.waitingSinceMs !== undefined && !isUnexplained;
  const getsGrace = (hasWaited || isJustBack) && !isStale;
  if (!getsGrace || failing.fault === "missing") return tried;
  const excused = withHistory(tried, { graceFromMs: nowMs });
  if (failing.fault === "down") return excused;
  // Its failure was probably the dependency's, so it gets time to pass by itself.
  const graced = withHistory(withProgress(excused, { verifyFromMs: nowMs }), { failingSinceMs: undefined });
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
  // Docker's verdict may come only after the first call, and in a pass no event brings it.
  const isEvident = !isUndecided || blocker.probes.some(({ verdict }) => verdict === "fail");
  const awaited =
    blocker.busy ||
    (isNews && diagnosis.kind !== "starting" && diagnosis.kind !== "held") ||
    (!!profile.awaitsVerdict && isUndecided);
  return waitFor(
    waking(waiting, isNews && (isEvident || record.memory.waitingFor !== plan.on) ? [plan.on] : []),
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
