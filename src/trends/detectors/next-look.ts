import type { Series } from "../../model/series.ts";
import { HOUR, MINUTE, SECOND } from "../../model/time.ts";

const LOOKS_BEFORE_LIMIT = 8;
const SOONEST_MS = 5 * SECOND;
/** Anything later is left to the usual pass. */
const LATEST_MS = HOUR;
const RECENT_MS = 90 * MINUTE;
/** Of the limit. Less is noise. */
const LEAST_RISE = 0.005;

/**
 * When to look again, so that several looks fall before memory could reach `limit`. A look costs little, so one rise
 * is reason enough: a fast leak would be over before it had been sampled often enough to be a trend.
 */
export function nextLookAtMs(
  stretch: Series,
  limit: number,
  forecastMs = Number.POSITIVE_INFINITY,
): number | undefined {
  const now = stretch.at(-1);
  if (!now) return undefined;
  let [high, leftMs, levelForMs] = [0, Number.POSITIVE_INFINITY, 0];
  for (const { atMs, value } of stretch.slice(0, -1)) {
    const agoMs = now.atMs - atMs;
    if (agoMs > RECENT_MS) continue;
    // Measured from the highest so far, so that the teeth of a garbage collector's saw are no rise.
    high = Math.max(high, value);
    const rise = now.value - high;
    if (rise >= LEAST_RISE * limit)
      leftMs = Math.min(leftMs, (Math.max(0, limit - now.value) * agoMs) / rise);
    else levelForMs = Math.max(levelForMs, agoMs);
  }
  // After a rise that is no trend, the wait grows with the time that memory has stayed level.
  const afterRiseMs = Math.max(leftMs / LOOKS_BEFORE_LIMIT, levelForMs / 2);
  const waitMs = Math.max(SOONEST_MS, Math.min(afterRiseMs, forecastMs / LOOKS_BEFORE_LIMIT));
  return waitMs < LATEST_MS ? Math.round(now.atMs + waitMs) : undefined;
}
