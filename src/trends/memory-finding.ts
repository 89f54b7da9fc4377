import type { Detection, Judgement, Point, Series } from "../model/series.ts";
import type { MemoryWatch } from "../model/signal.ts";
import { HOUR, SECOND } from "../model/time.ts";
import { NEAR_SHARE } from "./detectors/ceiling.ts";
import { showShare } from "./detectors/figures.ts";
import { IMMINENT_MS } from "./detectors/growth.ts";
import { type Leak, memoryLeak, memoryNearLimit } from "./detectors/memory.ts";
import { nextLookAtMs } from "./detectors/next-look.ts";
import { currentStretch, stepsOf } from "./detectors/series.ts";
import { judgeBound } from "./detectors/signals.ts";

export interface MemoryEvidence {
  bytes: Series;
  limit: number;
  /** What the log says of the runtime's own heap. */
  heap?: Detection;
  /** Its memory when a remedy last ran in it. */
  remedied?: Point;
}

export interface MemoryVerdict {
  verdict: Judgement["verdict"] | "noted";
  sentence: string;
  againAtMs?: number;
  /** Set where the verdict rests on a forecast alone, and so needs a fresh look. */
  forecast?: Leak;
}

const FEWEST_SAMPLES = 3;
/** A remedy that freed less than 3% is believed only once the leak has had this many times `for` to show again. */
const UNMOVED = 0.97;
const PROOF_SPANS = 6;
/** A remedy waits for as long as this many more looks, and this much time, are left before the limit. */
const LOOKS_LEFT = 4;
const TIME_LEFT_MS = 30 * SECOND;
/** Of the growth that a forecast expects between two looks. */
const STALLED = 0.1;
const PERSON_NOTICE_MS = HOUR;
const LOOKS_TO_END_ALARM = 4;
const FRESH_LOOK_MS = 5 * SECOND;
/** Of the limit: growth that one fresh look cannot miss. */
const VISIBLE_GROWTH = 0.0025;

export function judgeMemory(evidence: MemoryEvidence, watch: MemoryWatch | undefined): MemoryVerdict {
  const stretch = currentStretch(evidence.bytes);
  const leak = memoryLeak(stretch, evidence.limit);
  const againAtMs = nextLookAtMs(stretch, evidence.limit, leak?.exhaustedInMs);
  return { ...verdictOn(evidence, stretch, leak, watch), againAtMs };
}

function verdictOn(
  evidence: MemoryEvidence,
  stretch: Series,
  leak: Leak | undefined,
  watch: MemoryWatch | undefined,
): MemoryVerdict {
  const { limit, heap } = evidence;
  const bound = watch && byBound(stretch, limit, watch);
  if (bound?.verdict === "found") return bound;
  const facts = [heap, memoryNearLimit(stretch, limit)];
  const urgent = facts.find((fact) => fact?.urgent);
  if (urgent) return { verdict: "found", sentence: urgent.sentence };
  if (leak && isDue(leak, stretch, limit, watch))
    return { verdict: "found", sentence: leak.sentence, forecast: leak };
  if (bound?.verdict === "undecided") return bound;

  const still: MemoryVerdict = {
    verdict: "undecided",
    sentence: `memory is still at ${megabytes(stretch.at(-1)?.value ?? 0)}`,
  };
  if (wasDue(stretch, limit, watch)) return still;
  const remark = [leak, ...facts].find(Boolean);
  if (remark) return { verdict: "noted", sentence: remark.sentence };
  if (isTooEarlyToClear(evidence, stretch, watch)) return still;
  return bound ?? { verdict: "clear", sentence: "memory is fine again" };
}

function byBound(stretch: Series, limit: number, watch: MemoryWatch): Judgement {
  const show = (value: number): string => `${megabytes(value)} (${showShare(value / limit)})`;
  const { verdict, sentence } = judgeBound(stretch, { above: boundOf(watch, limit) }, watch.forMs, show);
  return { verdict, sentence: `memory ${sentence}` };
}

/**
 * A cache that fills towards a bound of its own looks like a leak until it stops. So a forecast counts only close to
 * the limit, and calls for a remedy only once waiting for more looks could be too late. A person needs more notice.
 */
function isDue(leak: Leak, stretch: Series, limit: number, watch: MemoryWatch | undefined): boolean {
  const steps = stepsOf(stretch.slice(-3));
  const { change = 0, elapsedMs = 0 } = steps.at(-1) ?? {};
  if (Math.abs(change) < STALLED * leak.perMs * elapsedMs) return false;
  const lookMs = Math.max(...steps.map((step) => step.elapsedMs));
  // The kernel's own use counts too, so a process can be killed a few percent short of its limit.
  const isFarPastBound = watch && (stretch.at(-1)?.value ?? 0) >= (boundOf(watch, limit) + limit) / 2;
  const noticeMs = watch?.try.length
    ? Math.max(TIME_LEFT_MS, LOOKS_LEFT * lookMs, isFarPastBound ? watch.forMs : 0)
    : PERSON_NOTICE_MS;
  return isNear(stretch, limit, watch) && (limit - leak.peak) / leak.perMs < Math.min(noticeMs, IMMINENT_MS);
}

/** Noise moves a forecast back and forth, which must not end an alarm and raise it again. */
function wasDue(stretch: Series, limit: number, watch: MemoryWatch | undefined): boolean {
  if (!isNear(stretch, limit, watch)) return false;
  for (let back = 1; back <= LOOKS_TO_END_ALARM; back++) {
    const earlier = stretch.slice(0, -back);
    const leak = memoryLeak(earlier, limit);
    if (leak && isDue(leak, earlier, limit, watch)) return true;
  }
  return false;
}

function isNear(stretch: Series, limit: number, watch: MemoryWatch | undefined): boolean {
  return (stretch.at(-1)?.value ?? 0) >= Math.min(NEAR_SHARE * limit, watch ? boundOf(watch, limit) : limit);
}

function megabytes(bytes: number): string {
  return `${Math.round(bytes / 2 ** 20)} MB`;
}

function boundOf({ above }: MemoryWatch, limit: number): number {
  return "share" in above ? above.share * limit : above.bytes;
}

/** A detector that has too few samples to speak has not cleared anything. */
function isTooEarlyToClear(
  { bytes, remedied }: MemoryEvidence,
  stretch: Series,
  watch: MemoryWatch | undefined,
): boolean {
  if (!watch) return stretch.length < Math.min(bytes.length, FEWEST_SAMPLES);
  const { atMs = 0, value = 0 } = bytes.at(-1) ?? {};
  return !!remedied && value >= UNMOVED * remedied.value && atMs - remedied.atMs < PROOF_SPANS * watch.forMs;
}

/** How long to wait before the fresh look at a forecast. */
export function freshLookInMs({ exhaustedInMs }: Leak): number {
  return Math.min(FRESH_LOOK_MS, exhaustedInMs / 4);
}

/** The verdict once `fresh` has been read. A forecast falls if it rested on a spike, or if the growth has stopped. */
export function judgeAfresh(
  evidence: MemoryEvidence,
  watch: MemoryWatch | undefined,
  forecast: Leak,
  fresh: Point,
): MemoryVerdict {
  const { bytes, limit } = evidence;
  const last = bytes.at(-1) ?? fresh;
  const again = judgeMemory({ ...evidence, bytes: [...bytes.slice(0, -1), fresh] }, watch);
  const hasStopped =
    forecast.perMs * (fresh.atMs - last.atMs) >= VISIBLE_GROWTH * limit && fresh.value <= last.value;
  if (again.verdict === "found" && !(again.forecast && hasStopped)) return again;
  const sentence = "memory had been growing towards its limit, but a fresh look did not confirm that";
  return { verdict: "undecided", sentence, againAtMs: again.againAtMs };
}
