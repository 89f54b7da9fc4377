import type { Diagnosis } from "../model/diagnosis.ts";
import type { Incident } from "../model/state.ts";
import { formatSpan, MINUTE } from "../model/time.ts";
import { askPerson, type Escalation } from "./plan.ts";
import type { Subject } from "./roster.ts";

/** A dependency, after heal has done what it could for it. */
export interface Dependency {
  subject: Subject;
  diagnosis: Diagnosis;
  /** Some replica of it still answers. */
  serving: boolean;
  /** Its pause or maintenance window. */
  hold?: string;
  incident?: Incident;
}

export interface Wait {
  kind: "wait";
  on: string;
  /** It waits for the first of a mass failure, not for a dependency. */
  canary?: boolean;
  state: "starting" | "failing";
  reason: string;
}

const LONGEST_QUIET_WAIT_MS = 15 * MINUTE;

function isSatisfied({ diagnosis, serving }: Dependency): boolean {
  // A sound replica, or a sound container behind a broken proxy, still answers its dependents.
  if (diagnosis.kind === "failing") return serving && diagnosis.fault !== "ambiguous";
  return diagnosis.kind === "healthy" || diagnosis.kind === "unknown";
}

/** What a failing service does about its dependencies, given root causes first. Nothing, if they are well. */
export function planForDependent(
  name: string,
  dependencies: Dependency[],
  sinceMs: number,
  nowMs: number,
): Wait | Escalation | undefined {
  const blocker = dependencies.find((dependency) => !isSatisfied(dependency));
  if (!blocker) return undefined;
  const { subject, diagnosis, hold, incident } = blocker;
  const on = subject.service.name;
  const waitedMs = nowMs - sinceMs;
  const blocked = (why: string): Escalation => askPerson(`it depends on ${on}, which ${why}`);
  if (hold) return blocked(`is not well and is ${hold}`);
  if (diagnosis.kind === "held" && (diagnosis.hold === "stopped" || diagnosis.hold === "frozen")) {
    return blocked(`is held: ${diagnosis.reason}`);
  }
  const reason = `waits for ${on}`;
  if (diagnosis.kind !== "failing") {
    return waitedMs < LONGEST_QUIET_WAIT_MS
      ? { kind: "wait", on, state: "starting", reason }
      : blocked(`has not been ready for ${formatSpan(waitedMs)}: ${diagnosis.reason}`);
  }
  if (!subject.watched) return blocked(`is not in the policy and fails: ${diagnosis.reason}`);
  // A dependent that fails just after its cause is the same outage. One that fails much later is news.
  const isLate = sinceMs - (incident?.escalatedAtMs ?? sinceMs) > LONGEST_QUIET_WAIT_MS;
  const leftUnsaid =
    (isLate || subject.service.allow.length === 0) && incident?.told && !incident.affected.includes(name);
  return leftUnsaid
    ? blocked(`fails and waits for a person: ${diagnosis.reason}`)
    : { kind: "wait", on, state: "failing", reason };
}
