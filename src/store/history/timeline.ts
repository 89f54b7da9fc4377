import type { Crash, Look, Period, Ran, ResponseTimes } from "../../model/history.ts";
import { oneLine } from "../../model/text.ts";
import { MINUTE, SECOND } from "../../model/time.ts";

/** The end of a service's history: all that the next look needs. */
export interface Timeline {
  lookedAtMs: number;
  /** What that look found, unless the service was up. */
  trouble?: Pick<Look, "state" | "reason">;
  /** The period that the next look may extend. Unset while the service's state is unknown. */
  open?: Period;
  /** The times between the latest looks. */
  gapsMs: number[];
  /** Until then, the next look counts as part of an unbroken watch. */
  dueAtMs: number;
  /** Crashes up to then are in the history. */
  crashesUntilMs: number;
  responses: ResponseTimes[];
  /** Oldest first. */
  ran?: Ran[];
}

/** How the process that made a look keeps watch. Unset for a single pass. */
export interface Watch {
  everyMs: number;
  sinceMs: number;
}

const SHORTEST_PATIENCE_MS = 90 * SECOND;
/** Looks that are further apart say too little of the time between them. */
const LONGEST_PATIENCE_MS = 20 * MINUTE;
/** A daemon that is back within this time was only restarted. */
const RESTART_MS = 10 * SECOND;
const GAPS_KEPT = 5;
/** A start that came this long before the last failed check did not end the outage. */
const LONGEST_START_MS = 2 * MINUTE;
const RESPONSE_SLOT_MS = 10 * MINUTE;
const CONTAINERS_KEPT = 6;
const LONGEST_CAUSE = 200;

export function newTimeline(atMs: number): Timeline {
  return { lookedAtMs: atMs, gapsMs: [], dueAtMs: atMs, crashesUntilMs: atMs, responses: [] };
}

/** Moves the timeline on by one look, and gives the periods that this has ended. */
export function advance(timeline: Timeline, look: Look, watch?: Watch): Period[] {
  const { atMs } = look;
  const ended: Period[] = [];
  let { open } = timeline;
  // Nothing new may begin before this.
  let floorMs = Math.min(timeline.lookedAtMs, atMs);
  const close = (toMs: number, endedBy: string): void => {
    if (!open) return;
    floorMs = Math.max(open.fromMs, toMs);
    if (open.kind === "down") ended.push({ ...open, toMs: floorMs, endedBy });
    else if (toMs > open.fromMs) ended.push({ ...open, toMs });
    open = undefined;
  };
  const begin = (kind: Period["kind"], wantedMs: number, cause?: string): void => {
    // Only time that was taken for up can turn out to have been something else.
    const earliestMs = open?.kind === "up" ? open.fromMs : floorMs;
    const fromMs = Math.min(Math.max(wantedMs, earliestMs), atMs);
    close(fromMs, kind === "planned" ? "stop" : endedBy(open, look));
    open = { kind, fromMs, toMs: fromMs, cause: cause && oneLine(cause, LONGEST_CAUSE) };
  };

  const isUnbroken = isUnbrokenWatch(timeline, atMs, watch);
  if (!isUnbroken) close(floorMs, "unknown");

  const crashes = (look.crashes ?? []).filter((crash) => crash.atMs > timeline.crashesUntilMs);
  for (const crash of look.hold ? [] : crashes) {
    if (open?.kind === "down") {
      open = withCrash(open, crash);
      continue;
    }
    if (open?.kind === "planned") continue;
    begin("down", crash.atMs, crash.cause);
    const isOver = look.state === "up" || crash.backAtMs === crash.atMs || crash !== crashes.at(-1);
    if (crash.backAtMs === undefined || !isOver) continue;
    close(Math.min(crash.backAtMs, atMs), crash.endedBy);
    if (isUnbroken && timeline.open) begin("up", floorMs);
  }

  const kind = kindOf(look, open?.kind);
  if (kind === undefined) close(Math.max(open?.toMs ?? 0, floorMs), "unknown");
  else if (kind === "up" && open?.kind === "down") {
    // It is back since its start, unless a look has found it down after that.
    const { servingSinceMs = atMs } = look;
    const downUntilMs = timeline.trouble?.state === "starting" ? open.fromMs : floorMs;
    floorMs = servingSinceMs > downUntilMs ? Math.min(servingSinceMs, atMs) : atMs;
    begin(kind, floorMs);
  } else if (kind !== open?.kind) {
    // A failure from before a break or the end of a hold says nothing of the time since.
    const sinceMs = look.failingSinceMs ?? atMs;
    const isBackdated = kind === "down" && (open?.kind === "up" || sinceMs > floorMs);
    const cause = kind === "up" ? undefined : kind === "down" ? look.reason : (look.hold ?? look.reason);
    begin(kind, isBackdated ? sinceMs : atMs, cause);
  }

  timeline.open = open && { ...open, toMs: atMs };
  timeline.trouble =
    look.state === "up" ? undefined : { state: look.state, reason: oneLine(look.reason, 400) };
  timeline.crashesUntilMs = Math.min(
    atMs,
    Math.max(timeline.crashesUntilMs, ...crashes.map(({ backAtMs = 0 }) => backAtMs)),
  );
  notePace(timeline, atMs, watch);
  noteContainer(timeline, look);
  if (look.responseMs !== undefined) noteResponse(timeline.responses, atMs, Math.round(look.responseMs));
  return ended;
}

function isUnbrokenWatch({ lookedAtMs, dueAtMs }: Timeline, atMs: number, watch?: Watch): boolean {
  const wasAway =
    watch !== undefined && watch.sinceMs - lookedAtMs > RESTART_MS + Math.min(watch.everyMs, MINUTE) / 2;
  return atMs >= lookedAtMs && atMs <= dueAtMs && !wasAway;
}

/** An outage that began unplanned stays one, whatever hold follows, until an operator stops the service. */
function kindOf({ state, hold }: Look, before: Period["kind"] | undefined): Period["kind"] | undefined {
  if (state === "unknown") return undefined;
  if (state === "up") return "up";
  if (state === "stopped") return "planned";
  if (before === "down") return "down";
  if (hold) return "planned";
  // A start that follows no crash is someone's restart or deploy.
  return state === "down" ? "down" : before && "planned";
}

function endedBy(outage: Period | undefined, { cure }: Look): string {
  if (!outage || !cure) return "itself";
  return cure.atMs >= Math.max(outage.fromMs, outage.toMs - LONGEST_START_MS) ? cure.by : "itself";
}

/** A failed check is often seen before the crash that explains it. */
function withCrash(outage: Period, { cause }: Crash): Period {
  if (outage.cause?.includes(cause) || outage.cause?.includes("; then ")) return outage;
  return { ...outage, cause: oneLine(`${oneLine(outage.cause ?? "", 140)}; then ${cause}`, LONGEST_CAUSE) };
}

function notePace(timeline: Timeline, atMs: number, watch?: Watch): void {
  const gapMs = atMs - timeline.lookedAtMs;
  // The looks of one pass follow each other within seconds, and say nothing of a timer's pace.
  if (gapMs > SHORTEST_PATIENCE_MS / 3) timeline.gapsMs = [...timeline.gapsMs, gapMs].slice(-GAPS_KEPT);
  const sorted = timeline.gapsMs.toSorted((a, b) => a - b);
  const usualMs = sorted[Math.floor((sorted.length - 1) / 2)] ?? 0;
  const patienceMs = watch ? 2 * watch.everyMs : Math.min(2.5 * usualMs, LONGEST_PATIENCE_MS);
  timeline.lookedAtMs = atMs;
  timeline.dueAtMs = atMs + Math.max(SHORTEST_PATIENCE_MS, patienceMs);
}

function noteContainer(timeline: Timeline, { container, atMs }: Look): void {
  const { ran = [] } = timeline;
  const last = ran.at(-1);
  if (!container) return;
  // The dates of a remote engine are converted, and so vary a little from one look to the next.
  if (last?.imageId === container.imageId && container.createdAtMs - last.createdAtMs < RESTART_MS) return;
  timeline.ran = [...ran, { ...container, seenAtMs: atMs }].slice(-CONTAINERS_KEPT);
}

function noteResponse(responses: ResponseTimes[], atMs: number, tookMs: number): void {
  const fromMs = atMs - (atMs % RESPONSE_SLOT_MS);
  const [, count = 0, sumMs = 0, slowestMs = 0] = (responses.at(-1)?.[0] === fromMs && responses.pop()) || [];
  responses.push([fromMs, count + 1, sumMs + tookMs, Math.max(slowestMs, tookMs)]);
}
