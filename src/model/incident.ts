import type { Fault } from "./diagnosis.ts";
import type { SwapAction } from "./release.ts";
import type { Stop } from "./report.ts";
import type { Evidence } from "./rule.ts";

/** A closed incident leaves the state. docs/architecture.md has the transitions. */
export type IncidentState = "open" | "waiting" | "acting" | "verifying" | "fallback" | "escalated";

export interface Attempt {
  action: string;
  atMs: number;
  /** Unset while it runs, and for good if heal died meanwhile or the engine's reply was lost. */
  outcome?: "done" | "failed";
  detail?: string;
}

/** Something that is wrong with a service, a job, a disk or heal itself. */
export interface Incident {
  id: string;
  state: IncidentState;
  fault: Fault | "host";
  /** What the latest failing look found. */
  reason: string;
  openedAtMs: number;
  /** When it stopped serving, which is earlier. */
  downSinceMs?: number;
  /** When the present failure was found, if the service has served since the incident opened. */
  failedAgainAtMs?: number;
  attempts: Attempt[];
  /** Attempts before this index predate a reset, a new release or a recovery, and no longer count. */
  countFrom: number;
  /** Attempts before this index were made at an earlier release, or before a reset. */
  releaseFrom?: number;
  /** Set once heal has stopped for good. Only a recovery, a new release or a reset lifts it. */
  gaveUp?: { stop: Stop; reason: string };
  /** The engine has refused to start it this often, and is asked again at `atMs`. */
  retry?: { count: number; atMs: number };
  /** A swap was cut short before its stand-in ran, and so has not had its try. */
  swapOwed?: SwapAction;
  /** The dependency that was away during its latest tries. */
  triedWithout?: string;

  /** When a person was last told. */
  escalatedAtMs?: number;
  /** Why heal had stopped when it told them. Unset again after a reset. */
  told?: string;
  /** It was still running then. */
  toldWhileUp?: boolean;
  /** The image that it ran then. */
  toldImage?: string;
  /** What a person should run next. */
  next?: string;
  reminders?: { count: number; atMs: number };
  /** Somebody is on it, and wants no reminders. */
  ack?: { by: string; untilMs: number; note?: string };
  /** It came back soon after its all-clear, and so closes only after ten sound minutes. */
  relapsed?: boolean;
  soundSinceMs?: number;

  /** Services that failed because of this one, or together with it. */
  affected: string[];
  /** It is the one that is repaired first in a mass failure. */
  canary?: boolean;
  /** A page failed, so it stays open until the pages pass, whichever loop looks. */
  pages?: boolean;
  /** A known-good release stands in, and a person has been told so, or of its expiry too. */
  standIn?: "told" | "expired";
  standInUntilMs?: number;
  /** Since when the stand-in has served without a break. That time is no outage. */
  standInSinceMs?: number;
  /** The release that the swap takes out. Services that came with it go back too. */
  replaced?: {
    reason: string;
    imageId?: string;
    createdAtMs: number;
    atMs: number;
    /** The stand-in runs the same image, or the very same release. */
    sameImage: boolean;
    sameRelease: boolean;
    /** When the stand-in's release was found good. */
    knownGoodAtMs?: number;
    /** The person who asked for the swap. */
    askedBy?: string;
  };

  evidence?: Evidence;
  /** The signed rule that steered it. */
  rule?: { id: string; first?: string; judged?: boolean };
  /** A person or a deploy has stepped in, so there is nothing to learn from its cure. */
  handled?: boolean;
  note?: string;
  /** For a trouble of heal's own: the scheduled runner that last met it. Another may not share its cause. */
  met?: { by: string; atMs: number };
  /** The services that a person has been told of under a trouble of heal's own. */
  about?: string[];
  /** A person brought it about, and needs no reminder. */
  deliberate?: boolean;
}

/** An earlier release serves because a person asked for it. heal keeps track of that, but nothing is wrong. */
export function isWanted({ state, fault, escalatedAtMs }: Incident): boolean {
  return state === "fallback" && fault === "unwanted" && !escalatedAtMs;
}

/** Format 1 took a spent hourly budget for final. Only the limit of a deploy still is. */
export function isHourlyBudget(gaveUp: Incident["gaveUp"]): boolean {
  return gaveUp?.stop === "budget-spent" && !gaveUp.reason.includes("that a deploy gets");
}

/** Something wrong with the host or with heal itself. */
export type TroubleKind =
  | "policy"
  | "engine"
  | "observe"
  | "nothing"
  | "disk"
  | "lock"
  | "overdue"
  | "deploy"
  | "signals"
  | `${"quiet" | "job" | "space" | "bug"}:${string}`;
