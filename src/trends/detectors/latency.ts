import type { Detection, Series } from "../../model/series.ts";
import { HOUR, MINUTE } from "../../model/time.ts";
import { showRoughSpan, showRounded } from "./figures.ts";
import {
  BASELINE_SAMPLES,
  currentStretch,
  lasts,
  latest,
  olderHalf,
  runsOf,
  spanOf,
  valuesOf,
} from "./series.ts";
import { median, quantile } from "./statistics.ts";

const SLOW_FACTOR = 3;
/** Lower than the factor that raises the alarm, so that noise does not cut one spell into many. */
const SPELL_FACTOR = 2;
const SLOW_MARGIN_MS = 50;
const FEWEST_SAMPLES = 4;
/** Real services are slow for an hour now and then, and recover by themselves. */
const SHORTEST_SHIFT_MS = 100 * MINUTE;
/** A service that has been about as slow before must outlast the longest such spell this many times. */
const EARLIER_SPELLS = 3;
const LONGEST_WAIT_MS = 5 * HOUR;
const BUSY_QUANTILE = 0.9;
const BUSY_FACTOR = 2;

/** A lasting shift to slower answers. */
export function latencyRise(ms: Series): Detection | undefined {
  const stretch = currentStretch(ms);
  const usualMs = median(valuesOf(olderHalf(stretch)));
  const times = (factor: number): number => Math.max(factor * usualMs, usualMs + SLOW_MARGIN_MS);
  const spells = runsOf(stretch, ({ value }) => value >= times(SPELL_FACTOR));
  const spell = spells.pop();
  if (!spell || spell.at(-1) !== stretch.at(-1)) return undefined;
  const before = stretch.slice(0, -spell.length);
  if (spell.length < FEWEST_SAMPLES || before.length < BASELINE_SAMPLES) return undefined;

  const levelOf = (series: Series): number => median(valuesOf(series));
  // A shift that came on gradually is judged by where it has arrived.
  const nowMs = Math.max(levelOf(spell), levelOf(latest(spell, SHORTEST_SHIFT_MS)));
  const alike = spells.filter((each) => levelOf(each) >= Math.max(times(SLOW_FACTOR), nowMs / SLOW_FACTOR));
  const longestMs = Math.max(0, ...alike.map(spanOf));
  const waitMs = Math.min(LONGEST_WAIT_MS, Math.max(SHORTEST_SHIFT_MS, EARLIER_SPELLS * longestMs));
  // A service that is this slow every afternoon is only busy.
  const busyMs = BUSY_FACTOR * quantile(valuesOf(olderHalf(before)), BUSY_QUANTILE);
  if (!lasts(spell, waitMs) || nowMs < Math.max(times(SLOW_FACTOR), busyMs)) return undefined;
  return {
    sentence: `answers have been slow for ${showRoughSpan(spanOf(spell))}: ${showRounded(nowMs)} ms, against a usual ${showRounded(usualMs)} ms`,
    urgent: false,
  };
}
