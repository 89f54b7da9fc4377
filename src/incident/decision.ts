import type { Incident } from "../model/incident.ts";
import type { Swap } from "../model/release.ts";
import type { ServiceReport } from "../model/report.ts";
import { SECOND } from "../model/time.ts";
import { DEFAULT_TOLERATE_MS, settleMsOf } from "./condition.ts";
import { amend, audited, incidentIn, tell, type Update, withRecord } from "./life-cycle.ts";
import type { Facts, Intent, Observation, Profile, Progress } from "./observation.ts";
import { overdueText } from "./wording.ts";

const FIRST_POLL_MS = 100;
const SLOWEST_POLL_MS = SECOND;
/** For what an event will probably announce, or another service's verdict. */
export const REVISIT_MS = 5 * SECOND;

/** A decision in the making. */
export interface Step extends Update {
  service: string;
  seen: Observation;
  profile: Profile;
  progress: Progress;
  /** Other services that should be looked at now. */
  wakes: string[];
}

export type Standing = Pick<ServiceReport, "state" | "reason" | "stop">;

export interface Sequel {
  intent?: Intent;
  /** The originals of this swap are to be saved and removed. */
  retire?: Swap;
  againAtMs?: number;
  /** There is no verdict yet, so a pass waits for `againAtMs`. */
  awaited?: boolean;
  waitsFor?: string;
}

export type Decision = Omit<Step, "seen" | "profile"> & Standing & Sequel;

/** The step cannot decide without this fact. */
export interface Question {
  ask: keyof Facts;
}

export function withProgress(step: Step, patch: Partial<Progress>): Step {
  return { ...step, progress: { ...step.progress, ...patch } };
}

export function waking(step: Step, names: string[]): Step {
  return { ...step, wakes: [...new Set([...step.wakes, ...names])] };
}

/** Ends a step: notes where the service stands, and says what must not stay unsaid. */
export function decide(step: Step, standing: Standing, sequel: Sequel = {}): Decision {
  const { seen, key, nowMs, service } = step;
  const isOver = !sequel.awaited && !sequel.intent && !sequel.retire;
  const { untold } = step.progress;
  let next =
    isOver && untold
      ? withProgress(tell(step, "notice", `${service}: ${untold}.`), { untold: undefined })
      : step;
  if (key === undefined) {
    const isDown = seen.probes.length === 0 || seen.probes.some(({ verdict }) => verdict !== "pass");
    if (isDown && !sequel.waitsFor && ["failing", "starting", "degraded"].includes(standing.state))
      next = pageIfOverdue(next, seen.subject.service.pageAfterMs);
    const fault = "fault" in seen.diagnosis ? seen.diagnosis.fault : undefined;
    const last = {
      state: standing.state,
      reason: standing.reason,
      fault,
      atMs: nowMs,
      policyFile: seen.policy.file,
    };
    next = withRecord(next, { last });
  }
  const { seen: _seen, profile: _profile, ...update } = next;
  return { ...update, ...standing, ...sequel };
}

/** Looks again soon, and less often the longer it has been waiting on the same thing. */
export function poll(
  step: Step,
  standing: Standing,
  on: string,
  awaited: boolean,
  untilMs?: number,
): Decision {
  const { nowMs } = step;
  const sinceMs = waitingSince(step, on);
  const pollMs = Math.min(FIRST_POLL_MS + 0.15 * (nowMs - sinceMs), SLOWEST_POLL_MS);
  const againAtMs = Math.min(
    nowMs + pollMs,
    untilMs !== undefined && untilMs > nowMs ? untilMs : Number.POSITIVE_INFINITY,
  );
  return decide(withProgress(step, { wait: { on, sinceMs } }), standing, { againAtMs, awaited });
}

export function waitingSince({ progress: { wait }, nowMs }: Step, on: string): number {
  return wait?.on === on ? Math.min(wait.sinceMs, nowMs) : nowMs;
}

/** Until when this run waits for a start that it has caused, or has given time to. */
export function verifiedByMs({ seen, progress: { verifyFromMs } }: Step): number {
  if (verifyFromMs === undefined) return 0;
  const settles = seen.assessment.containers.map((container) => settleMsOf(seen.subject.service, container));
  return (
    verifyFromMs + Math.min(Math.max(0, ...settles) + DEFAULT_TOLERATE_MS, 0.8 * seen.policy.limits.runMs)
  );
}

/** When a person hears of an outage that heal is still repairing. Unset once they have, and for what is no outage. */
export function pageAtMs(incident: Incident | undefined, pageAfterMs: number): number | undefined {
  const isOutage = incident && !["upstream", "restart-due", "unwanted"].includes(incident.fault);
  if (!isOutage || incident.escalatedAtMs) return undefined;
  // What was down for long before heal could act, as through a pause, still gets time to be repaired.
  const { openedAtMs, downSinceMs = openedAtMs } = incident;
  return Math.max(downSinceMs, openedAtMs - pageAfterMs / 4) + pageAfterMs;
}

export function pageIfOverdue<U extends Update>(update: U, pageAfterMs: number): U {
  const incident = incidentIn(update);
  const { service = "", nowMs } = update;
  if (!incident || nowMs < (pageAtMs(incident, pageAfterMs) ?? Number.POSITIVE_INFINITY)) return update;
  const next = `heal explain ${service}`;
  const text = overdueText(service, incident, next, nowMs);
  return tell(audited(amend(update, { next }), { kind: "escalated", text }), "escalated", text);
}
