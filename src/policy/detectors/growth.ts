import type { Point, Series } from "../../model/series.ts";
import { DAY, HOUR, MINUTE, SECOND } from "../../model/time.ts";
import { latest, spanOf, stepsOf, valuesOf } from "./series.ts";
import { mean, median, quantile } from "./statistics.ts";

/** Exhaustion that is nearer than this wakes a person. */
export const IMMINENT_MS = 2 * HOUR;

const FEWEST_SAMPLES = 6;
const SHORTEST_WINDOW_MS = 10 * SECOND;
const WINDOW_SHRINK = 0.8;
const PARTS = 4;
/** Of the overall slope. A step or a spike leaves some part flat, and a warm-up flattens the last. */
const SLOWEST_PART = 0.4;
const SLOWEST_LAST_PART = 0.75;
const STANDARD_ERRORS = 8;
const PEAK_QUANTILE = 0.85;
/** Of the limit: by how much an earlier high must be passed. */
const NEW_HIGH_MARGIN = 0.03;
const FAR_SIGHT = 4;
const NO_TIME_TO_WAIT_MS = 15 * MINUTE;
const CYCLES_RULED_OUT_MS = 2 * DAY;
const FURTHEST_FORECAST_MS = 7 * DAY;

export interface Growth {
  perMs: number;
  spanMs: number;
  exhaustedInMs: number;
}

/** Steady growth that is still going on and will reach `limit`, over the longest window that shows it. */
export function growthTowards(stretch: Series, limit: number): Growth | undefined {
  if (!(limit > 0)) return undefined;
  let window = stretch;
  while (window.length >= FEWEST_SAMPLES && spanOf(window) >= SHORTEST_WINDOW_MS) {
    const growth = withinReach(window, limit) ? steadyGrowth(window, limit) : undefined;
    if (growth && isNewHigh(stretch, window, limit)) return growth;
    window = latest(window, spanOf(window) * WINDOW_SHRINK);
  }
  return undefined;
}

/**
 * A forecast reaches as far ahead as its evidence reaches back, since a warm-up or a busy morning also begins
 * as a straight line. It reaches further when waiting would be too late, or when whole days were seen.
 */
function horizonOf(spanMs: number): number {
  const capMs = spanMs >= CYCLES_RULED_OUT_MS ? FURTHEST_FORECAST_MS : NO_TIME_TO_WAIT_MS;
  return Math.max(spanMs, Math.min(capMs, FAR_SIGHT * spanMs));
}

/** Spares the fit for the many series that move too little to matter. */
function withinReach(window: Series, limit: number): boolean {
  const values = valuesOf(window);
  const [low, high, spanMs] = [Math.min(...values), Math.max(...values), spanOf(window)];
  return high + ((high - low) * horizonOf(spanMs)) / spanMs >= limit;
}

function steadyGrowth(window: Series, limit: number): Growth | undefined {
  const floors = partsOf(window).map(floorOf);
  const [first, last] = [floors[0] as Point, floors.at(-1) as Point];
  const perMs = (last.value - first.value) / (last.atMs - first.atMs);
  const slopes = stepsOf(floors).map(({ change, elapsedMs }) => change / elapsedMs);
  const least = (index: number): number => (index === slopes.length - 1 ? SLOWEST_LAST_PART : SLOWEST_PART);
  if (!(perMs > 0 && slopes.every((slope, index) => slope >= least(index) * perMs))) return undefined;

  const spanMs = spanOf(window);
  const noise = median(stepsOf(window).map(({ change, elapsedMs }) => Math.abs(change - perMs * elapsedMs)));
  if (perMs * spanMs < (STANDARD_ERRORS * noise) / Math.sqrt(window.length / PARTS)) return undefined;

  // Each sample is carried along the trend to now, because the peaks reach the limit before the floor does.
  const now = window.at(-1) as Point;
  const carried = window.map(({ atMs, value }) => value + perMs * (now.atMs - atMs));
  const hasStopped = now.value < median(carried) - 3 * noise - (perMs * spanMs) / 20;
  const exhaustedInMs = Math.max(0, limit - quantile(carried, PEAK_QUANTILE)) / perMs;
  return hasStopped || exhaustedInMs > horizonOf(spanMs) ? undefined : { perMs, spanMs, exhaustedInMs };
}

/** Equal in time, not in count, because older samples are thinned. An empty part has no floor, and so no slope. */
function partsOf(window: Series): Series[] {
  const [startMs, partMs] = [window[0]?.atMs ?? 0, spanOf(window) / PARTS];
  const parts: Series[] = Array.from({ length: PARTS }, () => []);
  for (const point of window) {
    parts[Math.min(PARTS - 1, Math.floor((point.atMs - startMs) / partMs))]?.push(point);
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
  return Math.max(...valuesOf(window.slice(-PARTS))) >= Math.min(high + NEW_HIGH_MARGIN * limit, limit);
}
