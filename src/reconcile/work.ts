import type { Decision } from "../incident/decision.ts";
import { NO_PROGRESS, type Progress, type Seen } from "../incident/observation.ts";
import type { Holder } from "../model/claim.ts";
import type { ProbeResult } from "../model/diagnosis.ts";
import type { ServiceReport } from "../model/report.ts";
import type { ServiceRecord } from "../model/state.ts";
import type { LookCache } from "./examine.ts";

/** What one run carries from one turn of a service to the next. */
export interface Work {
  progress: Progress;
  cache: LookCache;
  /** The run has looked at it before, with no gap since. */
  isFollowed?: boolean;
  /** From the first look, before anything was repeated or repaired. */
  first?: { record: ServiceRecord; probes: ProbeResult[]; isMeasured?: boolean };
  /** From the latest look. */
  seen?: Seen;
  /** The run of that look. A reload of the daemon's policy begins another. */
  seenIn?: object;
  report?: ServiceReport;
  /** Its known-good releases have been seen to. */
  isTended?: boolean;
  /** The other run that had it at its latest turn. */
  claimedBy?: Holder;
}

export function newWork(isFollowed = false): Work {
  return { progress: NO_PROGRESS, cache: {}, isFollowed };
}

export function noteDecision(work: Work, decision: Decision, seen: Seen, record: ServiceRecord): void {
  const { service: name, state, reason, stop, progress, awaited, intent } = decision;
  const first = work.first ?? { record, probes: seen.probes };
  const isMeasured = first.isMeasured || (!awaited && !intent && state !== "starting");
  const report = { name, state, reason, stop, actions: progress.actions, conditions: progress.conditions };
  Object.assign(work, {
    progress,
    seen,
    report,
    isFollowed: true,
    claimedBy: undefined,
    first: { ...first, isMeasured },
  });
}
