import { incidentId } from "../incident/incident.ts";
import type { LoopName } from "../model/report.ts";
import type { Change, TroubleKind } from "../model/state.ts";
import { formatSpan, HOUR } from "../model/time.ts";
import type { Voice } from "./host.ts";

const ALL_CLEAR: Partial<Record<TroubleKind, string>> = {
  policy: "The policy is valid again",
  engine: "The Docker engine answers again",
  observe: "heal can observe every service again",
  nothing: "heal has services to watch again",
  disk: "The state disk has room again",
  lock: "The lock is free again",
  overdue: "Runs finish within their limit again",
  deploy: "The deploy command has ended",
  signals: "heal can read every signal again",
  bug: "heal runs to its end again",
};

/** Tells a person once, however many runs meet the same trouble. */
export function raiseTrouble({ notifier }: Voice, change: Change, kind: TroubleKind, text: string): void {
  const known = change.state.troubles[kind];
  const id = known?.id ?? incidentId(`heal-${kind}`, change.nowMs);
  change.state.troubles[kind] = { openedAtMs: change.nowMs, ...known, id, reason: text };
  if (known) return;
  change.audit({ kind: "escalated", incident: id, text });
  notifier.tell(change, { event: "escalated", incident: id, service: null, text });
}

export function clearTrouble(
  { notifier }: Voice,
  change: Change,
  kind: TroubleKind,
  allClear = ALL_CLEAR[kind],
): void {
  const trouble = change.state.troubles[kind];
  if (!trouble) return;
  delete change.state.troubles[kind];
  const text = `${allClear}, after ${formatSpan(change.nowMs - trouble.openedAtMs)}.`;
  change.audit({ kind: "closed", incident: trouble.id, text });
  notifier.tell(change, { event: "resolved", incident: trouble.id, service: null, text });
}

/** Raises the trouble while there is something to say, and clears it otherwise. */
export function trackTrouble(
  voice: Voice,
  change: Change,
  kind: TroubleKind,
  text: string | undefined,
): void {
  if (text) raiseTrouble(voice, change, kind, text);
  else clearTrouble(voice, change, kind);
}

/** Something that a person should know of, and that needs no all-clear. */
export function notice({ notifier }: Voice, change: Change, text: string, service?: string): void {
  const open = service ? change.state.services.get(service)?.incident?.id : undefined;
  const incident = open ?? incidentId(service ?? "heal-notice", change.nowMs);
  change.audit({ kind: "notice", service, incident, text });
  notifier.tell(change, { event: "notice", incident, service: service ?? null, text });
}

/** Notes who met a trouble, where the same runner is sure to look again. */
export function claimTrouble(
  voice: Voice,
  { state, nowMs }: Change,
  kind: TroubleKind,
  loop: LoopName,
): void {
  const trouble = state.troubles[kind];
  if (trouble && !voice.byHand && loop !== "post-deploy")
    trouble.met = { by: runnerOf(voice, loop), atMs: nowMs };
}

/** A timer that lacks a variable is not mended by a run that has it. */
export function clearOwnTrouble(voice: Voice, change: Change, kind: TroubleKind, loop: LoopName): void {
  const { met } = change.state.troubles[kind] ?? {};
  const isOwn = met ? met.by === runnerOf(voice, loop) || change.nowMs - met.atMs > HOUR : loop === "watch";
  if (isOwn) clearTrouble(voice, change, kind);
}

function runnerOf({ isDaemon }: Voice, loop: LoopName): string {
  return isDaemon ? `daemon ${loop}` : loop;
}
