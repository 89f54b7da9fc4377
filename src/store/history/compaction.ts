import { type Period, sumOf, totalsOf } from "../../model/history.ts";

/** For all services together. It bounds a day's file, and so the time that a query takes. */
const MOST_PERIODS_A_DAY = 1200;
const FEWEST_FOR_EACH = 4;
/** A second of outage is as much worth keeping apart as this many of any other time. */
const OUTAGE_WEIGHT = 1000;

/** Merges periods of the services that have the most, until the day fits. Totals stay exact, and long outages stay apart. */
export function compact(day: Period[][], most = MOST_PERIODS_A_DAY): void {
  for (let excess = day.reduce((sum, { length }) => sum + length, 0) - most; excess > 0; excess--) {
    const longest = day.reduce((a, b) => (b.length > a.length ? b : a));
    if (longest.length <= FEWEST_FOR_EACH) return;
    mergeLeastPair(longest);
  }
}

function mergeLeastPair(periods: Period[]): void {
  const weights = periods.map(
    (period) => period.toMs - period.fromMs + (period.merged ? 0 : OUTAGE_WEIGHT * totalsOf(period).downMs),
  );
  const costs = weights.slice(1).map((weight, index) => weight + (weights[index] ?? 0));
  const at = costs.indexOf(Math.min(...costs));
  const [first, second] = periods.slice(at, at + 2) as [Period, Period];
  const { kind, cause, endedBy } = second.kind === "down" ? second : first;
  const merged = sumOf([totalsOf(first), totalsOf(second)]);
  periods.splice(at, 2, { kind, fromMs: first.fromMs, toMs: second.toMs, cause, endedBy, merged });
}
