import type { ServiceHistory } from "../model/diagnosis.ts";
import type { Service } from "../model/policy.ts";
import { formatSpan, MINUTE } from "../model/time.ts";
import { DEFAULT_TOLERATE_MS } from "./condition.ts";
import { failedAtMs } from "./life-cycle.ts";
import type { Neighbour, Seen } from "./observation.ts";
import { askPerson, type Escalation } from "./plan.ts";
import { logsCommand, wakeCommand } from "./wording.ts";

export interface Wait {
  kind: "wait";
  on: string;
  state: "starting" | "failing";
  reason: string;
}

/** A dependent that fails this long after its cause was escalated is news. */
const SAME_OUTAGE_MS = 15 * MINUTE;
/** A dependency that has been away for less may be back before a repair of its dependent is. */
const SHORT_OUTAGE_MS = 2 * MINUTE;

/** Whether it still answers the service named `asker`. */
export function isSatisfied({ subject, diagnosis, assessment, probes }: Seen, asker: string): boolean {
  if (diagnosis.kind === "healthy" || diagnosis.kind === "unknown") return true;
  // A sound container behind a broken proxy still answers its dependents, and a sound replica does.
  if ("fault" in diagnosis && diagnosis.fault === "path") return true;
  if (diagnosis.kind === "failing") {
    const isTarget = (id: string): boolean => diagnosis.targets.some((each) => each.id === id);
    return diagnosis.fault !== "ambiguous" && assessment.serving.some(({ id }) => !isTarget(id));
  }
  // Its URL cannot pass before its proxy runs, so the proxy must not wait for that.
  const misses = probes.filter(({ verdict }) => verdict === "fail");
  const failsAtProxy =
    misses.length > 0 && misses.every(({ kind, stage }) => kind === "url" && stage === "connect");
  return subject.proxy === asker && failsAtProxy;
}

/** The engine or a direct check says so, and not only a URL, which may fail anywhere on its way. */
export function failsItself({ assessment, probes }: Seen): boolean {
  return (
    assessment.diagnosis.kind !== "healthy" ||
    probes.some(({ containerId, verdict }) => containerId && verdict === "fail")
  );
}

/** Its URL fails at this proxy. */
export function isBrokenAt({ diagnosis }: Seen, proxy: string): boolean {
  return "fault" in diagnosis && diagnosis.fault === "path" && diagnosis.via === proxy;
}

/** Whether it may be why its proxy fails a check. It is not where only the way through that proxy speaks against it. */
export function mayFailItsProxy(seen: Seen): boolean {
  const { direct, probes } = seen;
  if (!direct || failsItself(seen)) return true;
  const { verdict, status = 500 } = direct;
  return verdict === "fail" && (status >= 500 || probes.some((each) => each.status === status));
}

/** It passes real checks, so what lies beyond it is not the cause. Merely running proves nothing of the kind. */
export function isSoundLink({ diagnosis, probes, assessment: { serving } }: Seen): boolean {
  const isChecked = probes.length > 0 || (serving.length > 0 && serving.every(({ health }) => health));
  return diagnosis.kind === "healthy" && isChecked;
}

/** A dependency that the same deploy has just started, and that nothing checks, may not be listening yet. */
export function asStarting(dependency: Neighbour, dependent: Seen, nowMs: number): Neighbour {
  const isNew = dependency.assessment.serving.some(
    ({ startedAtMs = 0 }) =>
      startedAtMs > createdAtMs(dependent) && Math.abs(nowMs - startedAtMs) < DEFAULT_TOLERATE_MS,
  );
  return isNew && dependency.diagnosis.kind === "healthy" && !isSoundLink(dependency)
    ? { ...dependency, diagnosis: { kind: "starting", reason: "it has only just started" } }
    : dependency;
}

function createdAtMs({ assessment }: Seen): number {
  return Math.max(0, ...assessment.containers.map((each) => each.createdAtMs));
}

/** The service has passed its checks since the dependency went away, and that one is not about to return. */
export function ranWellWithout(
  { provenAtMs = 0 }: ServiceHistory,
  dependency: Neighbour,
  nowMs: number,
): boolean {
  const { diagnosis, assessment, memory, record, hold } = dependency;
  const unhealthySinceMs = Math.max(
    0,
    ...assessment.serving.map(({ health }) => health?.failingSinceMs ?? 0),
  );
  if (diagnosis.kind === "starting" || diagnosis.kind === "suspect") return false;
  const downSinceMs =
    assessment.serving.length === 0 && assessment.containers.every(({ status }) => status === "exited")
      ? Math.max(
          memory.missingSinceMs ?? 0,
          ...assessment.containers.map(({ finishedAtMs = 0 }) => finishedAtMs),
        )
      : (failedAtMs(record.incident) ?? record.memory.failingSinceMs ?? (unhealthySinceMs || nowMs));
  const isStopped = diagnosis.kind === "held" && diagnosis.hold === "stopped";
  const staysAway = isStopped || !!hold || !!record.incident?.told || nowMs - downSinceMs > SHORT_OUTAGE_MS;
  return staysAway && downSinceMs > 0 && provenAtMs > downSinceMs;
}

/**
 * When a dependency last failed or was started anew, if it came back after `sinceMs`. Otherwise 0.
 * One that goes on failing or restarting must not put a repair off for ever.
 */
export function backAtMs(
  { record, memory, assessment, diagnosis }: Neighbour,
  dependent: Seen,
  sinceMs: number,
): number {
  const startOf = ({ serving }: Seen["assessment"]): number =>
    Math.max(0, ...serving.map((each) => each.startedAtMs ?? 0));
  const { failedAtMs: lastFailedMs = 0 } = record.memory;
  const recovered = !("fault" in diagnosis) && Math.max(lastFailedMs, memory.recoveredAtMs ?? 0) > sinceMs;
  const { graceFromMs = 0, passedAtMs = 0 } = dependent.memory;
  const startedAtMs = startOf(assessment);
  const restarted =
    graceFromMs <= passedAtMs &&
    startedAtMs > Math.max(sinceMs, startOf(dependent.assessment), createdAtMs(dependent));
  return Math.max(recovered ? lastFailedMs : 0, restarted ? startedAtMs : 0);
}

/** The dependent's own container is the wrong one to look at, and `heal explain` knows only what is watched. */
function nextAt(blocker: Neighbour, dependent: string): string | undefined {
  const wake = wakeCommand(blocker);
  if (wake) return `${wake}, or, if that is to last: heal pause ${dependent} --for 1d`;
  if (blocker.subject.watched) return undefined;
  const { diagnosis, assessment } = blocker;
  const container = (diagnosis.kind === "failing" && diagnosis.targets[0]) || assessment.containers[0];
  return container ? logsCommand(container.name) : "docker ps --all";
}

/** What a failing service does about the neighbour that is its cause. */
export function blockedBy(
  blocker: Neighbour,
  { name, pageAfterMs }: Service,
  relation: string,
  sinceMs: number,
  nowMs: number,
): Wait | Escalation {
  const { subject, diagnosis, hold } = blocker;
  const { incident } = blocker.record;
  const on = subject.service.name;
  const blocked = (why: string): Escalation => ({
    ...askPerson(`it ${relation} ${on}, which ${why}`),
    cause: subject.watched ? on : undefined,
    next: nextAt(blocker, name),
  });
  if (hold) return blocked(`is not well and is ${hold}`);
  if (diagnosis.kind === "held" && (diagnosis.hold === "stopped" || diagnosis.hold === "frozen"))
    return blocked(`is held: ${diagnosis.reason}`);

  const reason = `waits for ${on}`;
  const waitedMs = nowMs - sinceMs;
  if (diagnosis.kind !== "failing") {
    // The dependency's own incident pages in time.
    return incident || waitedMs < pageAfterMs
      ? { kind: "wait", on, state: "starting", reason }
      : blocked(`has not been ready for ${formatSpan(waitedMs)}: ${diagnosis.reason}`);
  }
  if (!subject.watched) return blocked(`is not in the policy and fails: ${diagnosis.reason}`);
  const isLate = sinceMs - (incident?.escalatedAtMs ?? sinceMs) > SAME_OUTAGE_MS;
  const isUnsaid =
    (isLate || subject.service.allow.length === 0) && incident?.told && !incident.affected.includes(name);
  return isUnsaid
    ? blocked(`fails and waits for a person: ${diagnosis.reason}`)
    : { kind: "wait", on, state: "failing", reason };
}
