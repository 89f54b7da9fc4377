import type { Detection, Series } from "../../model/series.ts";
import { HOUR, MINUTE } from "../../model/time.ts";
import { showRoughSpan, showRounded, showShare } from "./figures.ts";
import { aligned, currentStretch, lasts, latest, spanOf, trailing, valuesOf } from "./series.ts";
import { median, quantile, sum } from "./statistics.ts";

const FLAPPING_WINDOW_MS = 2 * HOUR;
/** One outage and its repair make up to four. */
const FLAPPING_UPSETS = 6;

const BASELINE_SAMPLES = 8;
const SLOW_FACTOR = 3;
const SLOW_MARGIN_MS = 50;
const SLOW_SAMPLES = 4;
const SLOW_FOR_MS = 5 * MINUTE;
const BUSY_QUANTILE = 0.9;
const BUSY_FACTOR = 2;

const ERROR_WINDOW_MS = HOUR;
const BASELINE_LOOKS = 8;
const FEWEST_MISSES = 3;
const LEAST_ERROR_SHARE = 0.1;
const ERROR_FACTOR = 3;
const ERROR_DEVIATIONS = 4;

export function flapping(upsets: Series): Detection | undefined {
  const counts = valuesOf(latest(currentStretch(upsets), FLAPPING_WINDOW_MS));
  if (sum(counts) < FLAPPING_UPSETS || !isRepeated(counts)) return undefined;
  return {
    sentence: `changed health or restarted ${sum(counts)} times within ${showRoughSpan(FLAPPING_WINDOW_MS)}`,
    urgent: false,
  };
}

export function latencyRise(ms: Series): Detection | undefined {
  const stretch = currentStretch(ms);
  const usualMs = median(valuesOf(olderHalf(stretch)));
  const slowMs = Math.max(SLOW_FACTOR * usualMs, usualMs + SLOW_MARGIN_MS);
  const run = trailing(stretch, ({ value }) => value >= slowMs);
  const before = stretch.slice(0, stretch.length - run.length);
  if (run.length < SLOW_SAMPLES || !lasts(run, SLOW_FOR_MS) || before.length < BASELINE_SAMPLES)
    return undefined;
  const nowMs = median(valuesOf(run));
  // A service that is this slow every afternoon is only busy.
  if (nowMs < BUSY_FACTOR * quantile(valuesOf(olderHalf(before)), BUSY_QUANTILE)) return undefined;
  return {
    sentence: `answers took ${showRounded(nowMs)} ms for ${showRoughSpan(spanOf(run))}, against a usual ${showRounded(usualMs)} ms`,
    urgent: false,
  };
}

export function errorRate(misses: Series, looks: Series): Detection | undefined {
  const [missed, looked] = aligned(currentStretch(misses), currentStretch(looks));
  const windowMs = Math.min(ERROR_WINDOW_MS, spanOf(missed) / 2);
  const recent = valuesOf(latest(missed, windowMs));
  if (sum(recent) < FEWEST_MISSES || !isRepeated(recent)) return undefined;

  const baseline = (series: Series): number => sum(valuesOf(olderHalf(series.slice(0, -recent.length))));
  const probes = sum(valuesOf(looked.slice(-recent.length)));
  if (baseline(looked) < BASELINE_LOOKS || probes <= 0) return undefined;
  const usual = baseline(missed) / baseline(looked);
  const byChance = usual + ERROR_DEVIATIONS * Math.sqrt((usual * (1 - usual)) / probes);
  const share = sum(recent) / probes;
  if (share < Math.max(LEAST_ERROR_SHARE, ERROR_FACTOR * usual, byChance)) return undefined;
  return {
    sentence: `${sum(recent)} of ${probes} probes failed within ${showRoughSpan(windowMs)} (${showShare(share)}), against a usual ${showShare(usual)}`,
    urgent: false,
  };
}

/** The baseline comes from here, so that a fault which lasts does not soon become the norm. */
function olderHalf(series: Series): Series {
  return series.slice(0, Math.max(BASELINE_SAMPLES, Math.ceil(series.length / 2)));
}

function isRepeated(counts: number[]): boolean {
  return counts.filter((count) => count > 0).length >= 2;
}
