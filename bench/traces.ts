import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Series } from "../src/model/series.ts";
import { MINUTE } from "../src/model/time.ts";

const MB = 2 ** 20;

/**
 * One JSON line of a file of traces, each with a `name`. pods.jsonl and vms.jsonl have `minutes` since the start, `mb`
 * at each, and `limit_mb`. processes.jsonl has no `minutes`. latency.jsonl has `minutes`, `ms` at each, and
 * `anomalies` as pairs of minutes.
 */
interface Line {
  name: string;
  minutes?: number[];
  mb?: number[];
  limit_mb?: number;
  ms?: number[];
  anomalies?: [number, number][];
}

export interface Trace {
  name: string;
  series: Series;
  limit: number;
  /** The spans that its publisher labelled. */
  anomalies: { fromMs: number; untilMs: number }[];
  /** Every second series of memory is kept out of tuning. */
  heldOut: boolean;
}

/** A trace without times gets one reading a minute. */
export function readTraces(folder: string, name: string): Trace[] {
  const lines = readFileSync(join(folder, `${name}.jsonl`), "utf8")
    .trim()
    .split("\n");
  return lines.map((text, index) => {
    const { name, minutes, mb, limit_mb = 0, ms = [], anomalies = [] }: Line = JSON.parse(text);
    const values = mb?.map((value) => value * MB) ?? ms;
    return {
      name,
      series: values.map((value, place) => ({ atMs: (minutes?.[place] ?? place) * MINUTE, value })),
      limit: limit_mb * MB,
      anomalies: anomalies.map(([from, until]) => ({ fromMs: from * MINUTE, untilMs: until * MINUTE })),
      heldOut: index % 2 === 1,
    };
  });
}

/** The latest reading at `atMs`. */
export function heldAt(series: Series, atMs: number): number {
  return series[placeOf(series, atMs)]?.value ?? 0;
}

/** On the straight line between the readings around `atMs`. */
export function interpolatedAt(series: Series, atMs: number): number {
  const place = placeOf(series, atMs);
  const [before = { atMs, value: 0 }, after] = [series[place], series[place + 1]];
  if (!after) return before.value;
  return before.value + ((after.value - before.value) * (atMs - before.atMs)) / (after.atMs - before.atMs);
}

function placeOf(series: Series, atMs: number): number {
  let [low, high] = [0, series.length - 1];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if ((series[middle]?.atMs ?? 0) <= atMs) low = middle;
    else high = middle - 1;
  }
  return low;
}
