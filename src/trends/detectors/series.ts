import type { Point, Series } from "../../model/series.ts";
import { HOUR, MINUTE } from "../../model/time.ts";
import { median } from "./statistics.ts";

const SHORTEST_GAP_MS = 40 * MINUTE;
const LONGEST_INTERVAL_MS = 3 * HOUR;
const INTERVALS_IN_A_GAP = 3;
/** A timer fires a little early or late, so two passes never lie exactly one period apart. */
const JITTER = 0.05;

export const BASELINE_SAMPLES = 8;

/** What happened between two neighbouring samples. */
export interface Step {
  elapsedMs: number;
  change: number;
}

/** The part after the last gap, backwards step of the clock or, for a counter, reset. */
export function currentStretch(series: Series, kind: "gauge" | "counter" = "gauge"): Series {
  const readable = series.filter(({ value }) => Number.isFinite(value));
  const steps = stepsOf(readable);
  // Most series have no long interval, and are spared the sorting.
  const mayHaveGap = steps.some(({ elapsedMs }) => elapsedMs > SHORTEST_GAP_MS);
  const usualMs = !mayHaveGap ? 0 : median(steps.map(({ elapsedMs }) => elapsedMs));
  const gapMs = Math.min(LONGEST_INTERVAL_MS, Math.max(SHORTEST_GAP_MS, INTERVALS_IN_A_GAP * usualMs));
  const lastBreak = steps.findLastIndex(
    ({ elapsedMs, change }) => elapsedMs < 0 || elapsedMs > gapMs || (kind === "counter" && change < 0),
  );
  return readable.slice(lastBreak + 1);
}

/** Step `n` leads from sample `n` to sample `n + 1`. */
export function stepsOf(series: Series): Step[] {
  return series.slice(1).map(({ atMs, value }, index) => {
    const before = series[index] as Point;
    return { elapsedMs: atMs - before.atMs, change: value - before.value };
  });
}

export function valuesOf(series: Series): number[] {
  return series.map(({ value }) => value);
}

export function spanOf(series: Series): number {
  return (series.at(-1)?.atMs ?? 0) - (series[0]?.atMs ?? 0);
}

/** Whether at least two samples span `ms`, give or take a timer's jitter. */
export function lasts(series: Series, ms: number): boolean {
  return series.length >= 2 && spanOf(series) >= ms * (1 - JITTER);
}

/** The latest items, as far back as each of them `holds`. */
export function trailing<T>(items: T[], holds: (item: T, index: number) => boolean): T[] {
  return items.slice(items.findLastIndex((item, index) => !holds(item, index)) + 1);
}

/** The samples less than `ms` older than the latest. */
export function latest(series: Series, ms: number): Series {
  const endMs = series.at(-1)?.atMs ?? 0;
  return trailing(series, ({ atMs }) => endMs - atMs < ms);
}

/** Both series, cut to the latest run of instants that they share. */
export function aligned(one: Series, other: Series): [Series, Series] {
  const offset = other.length - one.length;
  const shared = trailing(one, ({ atMs }, index) => other[index + offset]?.atMs === atMs);
  return [shared, other.slice(other.length - shared.length)];
}

/** A baseline comes from here, so that a fault which lasts does not soon become the norm. */
export function olderHalf(series: Series): Series {
  return series.slice(0, Math.max(BASELINE_SAMPLES, Math.ceil(series.length / 2)));
}

/** Each unbroken run of samples that `holds`. */
export function runsOf(series: Series, holds: (point: Point) => boolean): Series[] {
  const runs: Series[] = [];
  let run: Series | undefined;
  for (const point of series) {
    if (!holds(point)) run = undefined;
    else if (run) run.push(point);
    else {
      run = [point];
      runs.push(run);
    }
  }
  return runs;
}

/** The latest sample, and each earlier one that lies at least `ms` before the next that is kept. */
export function spaced(series: Series, ms: number): Series {
  const kept: Series = [];
  for (const point of series.toReversed()) {
    const next = kept.at(-1);
    if (!next || next.atMs - point.atMs >= ms) kept.push(point);
  }
  return kept.reverse();
}
