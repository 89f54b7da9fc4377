import type { Detection, Series } from "../../model/series.ts";
import { counted } from "../../model/text.ts";
import { MINUTE, SECOND } from "../../model/time.ts";
import { showRoughSpan, showShare } from "./figures.ts";
import { aligned, currentStretch, lasts, spaced, spanOf, stepsOf, trailing } from "./series.ts";

const SUSTAINED_MS = 30 * MINUTE;
/** Over a shorter interval, the delay in reading a counter distorts its rate. */
const SHORTEST_INTERVAL_MS = 30 * SECOND;
const PINNED_SHARE = 0.95;
const SPIN_TOLERANCE = 0.05;
const THROTTLED_SHARE = 0.25;

export function cpuPinned(cpuSeconds: Series, cores: number): Detection | undefined {
  if (!(cores > 0)) return undefined;
  const stretch = spaced(currentStretch(cpuSeconds, "counter"), SHORTEST_INTERVAL_MS);
  const used = stepsOf(stretch).map(({ change, elapsedMs }) => (change * SECOND) / elapsedMs);

  const pinned = sustained(stretch, used, (busy) => busy >= PINNED_SHARE * cores);
  if (pinned) {
    const share = showShare((riseOf(pinned) * SECOND) / spanOf(pinned) / cores);
    const allowance = counted(Number(cores.toFixed(2)), "core");
    return {
      sentence: `CPU ran at ${share} of its ${allowance} for ${showRoughSpan(spanOf(pinned))}`,
      urgent: false,
    };
  }
  const spinning = sustained(stretch, used, (busy) => Math.abs(busy - 1) <= SPIN_TOLERANCE);
  if (!spinning) return undefined;
  const share = showShare((riseOf(spinning) * SECOND) / spanOf(spinning));
  return {
    sentence: `CPU ran at ${share} of one core for ${showRoughSpan(spanOf(spinning))}`,
    urgent: false,
  };
}

export function cpuThrottled(throttledPeriods: Series, periods: Series): Detection | undefined {
  const both = aligned(currentStretch(throttledPeriods, "counter"), currentStretch(periods, "counter"));
  const [throttled, all] = [spaced(both[0], SHORTEST_INTERVAL_MS), spaced(both[1], SHORTEST_INTERVAL_MS)];
  const elapsed = stepsOf(all);
  const shares = stepsOf(throttled).map(({ change }, index) => change / (elapsed[index]?.change ?? 0));
  const run = sustained(throttled, shares, (share) => Number.isFinite(share) && share >= THROTTLED_SHARE);
  if (!run) return undefined;
  const share = showShare(riseOf(run) / riseOf(all.slice(-run.length)));
  return {
    sentence: `CPU was throttled in ${share} of its scheduling periods for ${showRoughSpan(spanOf(run))}`,
    urgent: false,
  };
}

/** The samples around the latest intervals whose rate `holds`, if they are several and last long enough. */
function sustained(stretch: Series, rates: number[], holds: (rate: number) => boolean): Series | undefined {
  const intervals = trailing(rates, holds).length;
  const run = stretch.slice(-intervals - 1);
  return intervals >= 2 && lasts(run, SUSTAINED_MS) ? run : undefined;
}

function riseOf(counter: Series): number {
  return (counter.at(-1)?.value ?? 0) - (counter[0]?.value ?? 0);
}
