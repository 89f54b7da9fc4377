import type { Detection, Series } from "../../model/series.ts";
import { HOUR } from "../../model/time.ts";
import { showRoughSpan, showShare } from "./figures.ts";
import { aligned, currentStretch, latest, olderHalf, spanOf, valuesOf } from "./series.ts";
import { sum } from "./statistics.ts";

const FLAPPING_WINDOW_MS = 2 * HOUR;
/** One outage and its repair make up to four. */
const FLAPPING_UPSETS = 6;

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

function isRepeated(counts: number[]): boolean {
  return counts.filter((count) => count > 0).length >= 2;
}
