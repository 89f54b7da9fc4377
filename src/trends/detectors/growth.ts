import type { Point, Series } from "../../model/series.ts";
import { DAY, HOUR, MINUTE, SECOND } from "../../model/time.ts";
import { latest, spaced, spanOf, stepsOf, valuesOf } from "./series.ts";
import { mean, median, quantile } from "./statistics.ts";

/** Exhaustion that is nearer than this wakes a person. */
export const IMMINENT_MS = 2 * HOUR;

const FEWEST_SAMPLES = 6;
const PEAK_SAMPLES = 4;
const SHORTEST_WINDOW_MS = 10 * SECOND;
const WINDOW_SHRINK = 0.8;
const PARTS = 4;
/** Over days, a few unrelated steps can put a rise into every quarter. */
const PARTS_OVER_DAYS = 8;
/** Of the overall slope. A step or a spike leaves some part flat, and a warm-up flattens the last. */
const SLOWEST_PART = 0.4;
const SLOWEST_LAST_PART = 0.75;
/** Of the growth. A window that opens on the tip of one tooth and follows the next has no rise in its peaks. */
const LEAST_PEAK_RISE = 0.25;
const STANDARD_ERRORS = 8;
/** How far the latest sample may lag the trend: this many times the noise, plus this share of the growth. */
const STOPPED_NOISES = 3;
const STOPPED_SHARE = 0.05;
const PEAK_QUANTILE = 0.85;
/** Of the limit: by how much an earlier high must be passed. */
const NEW_HIGH_MARGIN = 0.03;
const CYCLES_RULED_OUT_MS = 2 * DAY;

/**
 * How far ahead a forecast may reach, in lengths of its window. A warm-up or a busy morning also begins as a
 * straight line, so the more time there is to wait and see, the more evidence is asked for.
 */
const HORIZONS = [
  { fromSpanMs: 0, spans: 2, atMostMs: 5 * MINUTE },
  { fromSpanMs: 0, spans: 0.7, atMostMs: IMMINENT_MS + 15 * MINUTE },
  { fromSpanMs: 0, spans: 0.5, atMostMs: DAY },
  { fromSpanMs: CYCLES_RULED_OUT_MS, spans: 3, atMostMs: 7 * DAY },
];

export interface Growth {
  perMs: number;
  spanMs: number;
  /** The highest sample of its last part. */
  peak: number;
  exhaustedInMs: number;
}

/** Steady growth that is still going on and will reach `limit`, over the longest window that shows it. */
export function growthTowards(stretch: Series, limit: number): Growth | undefined {
  if (!(limit > 0)) return undefined;
  let window = stretch;
  while (window.length >= FEWEST_SAMPLES && spanOf(window) >= SHORTEST_WINDOW_MS) {
    const growth = withinReach(window, limit) ? steadyGrowth(evened(window), limit) : undefined;
    if (growth && isNewHigh(stretch, window, limit)) return growth;
    window = latest(window, spanOf(window) * WINDOW_SHRINK);
  }
  return undefined;
}

/** Closer looks crowd the end of a window, where they would outweigh the rest of it. */
function evened(window: Series): Series {
  return spaced(window, spanOf(window) / window.length / 2);
}

function horizonOf(spanMs: number): number {
  const earned = HORIZONS.filter(({ fromSpanMs }) => spanMs >= fromSpanMs);
  return Math.max(...earned.map(({ spans, atMostMs }) => Math.min(atMostMs, spans * spanMs)));
}

/** Spares the fit for the many series that move too little to matter. */
function withinReach(window: Series, limit: number): boolean {
  const low = window.reduce((least, { value }) => Math.min(least, value), limit);
  const high = window.reduce((most, { value }) => Math.max(most, value), 0);
  const spanMs = spanOf(window);
  return high + ((high - low) * horizonOf(spanMs)) / spanMs >= limit;
}

function steadyGrowth(window: Series, limit: number): Growth | undefined {
  const parts = partsOf(window);
  const floors = parts.map(floorOf);
  const [first, last] = [floors[0] as Point, floors.at(-1) as Point];
  const perMs = (last.value - first.value) / (last.atMs - first.atMs);
  const slopes = stepsOf(floors).map(({ change, elapsedMs }) => change / elapsedMs);
  const least = (index: number): number => (index === slopes.length - 1 ? SLOWEST_LAST_PART : SLOWEST_PART);
  if (!(perMs > 0 && slopes.every((slope, index) => slope >= least(index) * perMs))) return undefined;

  const spanMs = spanOf(window);
  const peaks = parts.map((part) => Math.max(...valuesOf(part)));
  if ((peaks.at(-1) ?? 0) - (peaks[0] ?? 0) < LEAST_PEAK_RISE * perMs * spanMs) return undefined;

  const noise = median(stepsOf(window).map(({ change, elapsedMs }) => Math.abs(change - perMs * elapsedMs)));
  if (perMs * spanMs < (STANDARD_ERRORS * noise) / Math.sqrt(window.length / PARTS)) return undefined;

  // Each sample is carried along the trend to now, because the peaks reach the limit before the floor does.
  const now = window.at(-1) as Point;
  const carried = window.map(({ atMs, value }) => value + perMs * (now.atMs - atMs));
  const hasStopped = median(carried) - now.value > STOPPED_NOISES * noise + STOPPED_SHARE * perMs * spanMs;
  const [low, high] = [quantile(carried, 1 - PEAK_QUANTILE), quantile(carried, PEAK_QUANTILE)];
  // No higher above the latest sample than the series swings, or the trend would climb on after memory has stopped.
  const exhaustedInMs = Math.max(0, limit - Math.min(high, now.value + high - low)) / perMs;
  const peak = peaks.at(-1) ?? 0;
  return hasStopped || exhaustedInMs > horizonOf(spanMs) ? undefined : { perMs, spanMs, peak, exhaustedInMs };
}

/** Equal in time, not in count, because older samples are thinned. An empty part has no floor, and so no slope. */
function partsOf(window: Series): Series[] {
  const count = spanOf(window) >= CYCLES_RULED_OUT_MS ? PARTS_OVER_DAYS : PARTS;
  const [startMs, partMs] = [window[0]?.atMs ?? 0, spanOf(window) / count];
  const parts: Series[] = Array.from({ length: count }, () => []);
  for (const point of window) {
    parts[Math.min(count - 1, Math.floor((point.atMs - startMs) / partMs))]?.push(point);
  }
  return parts;
}

/** The centre of the lower half: what stays once spikes and garbage are gone. */
function floorOf(part: Series): Point {
  const middle = median(valuesOf(part));
  const lower = part.filter(({ value }) => value <= middle);
  return { atMs: mean(lower.map(({ atMs }) => atMs)), value: mean(valuesOf(lower)) };
}

/** A level that was reached before and given back is a cycle: yesterday's peak, or the last tooth of a saw. */
function isNewHigh(stretch: Series, window: Series, limit: number): boolean {
  const earlier = valuesOf(stretch.slice(0, -window.length));
  // The second highest, so that one spike does not hide a later leak.
  const high = earlier.sort((a, b) => b - a)[1] ?? 0;
  return (
    Math.max(...valuesOf(window.slice(-PEAK_SAMPLES))) >= Math.min(high + NEW_HIGH_MARGIN * limit, limit)
  );
}
